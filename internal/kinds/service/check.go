package service

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mooring/mooring/internal/kinds/clusters"
	"github.com/mooring/mooring/internal/tree"
)

// checker collects the faults of one service. A value that is not known may turn out to be anything, or
// absent, so it breaks no rule.
type checker struct {
	properties tree.Map
	faults     tree.Faults
}

func check(properties tree.Map) tree.Faults {
	c := checker{properties: properties, faults: clusters.CheckStrategy(properties, strategyKey)}
	c.checkNames()
	c.checkCapacity()
	c.checkDaemon()
	c.checkController()
	c.checkNetwork()
	c.checkHooks()
	return c.faults
}

func (c *checker) refuse(broken bool, dotted, cause string) {
	if broken {
		c.faults = append(c.faults, tree.Fault{Path: tree.ParsePath(dotted), Cause: cause})
	}
}

func (c *checker) require(needed bool, dotted, cause string) {
	if needed && !tree.Has(c.properties, dotted) {
		c.faults = append(c.faults, tree.Fault{Path: tree.ParsePath(dotted), Cause: cause, Missing: true})
	}
}

// refuseItems puts a fault at a member of each item of a list that breaks a rule.
func (c *checker) refuseItems(list, member, cause string, broken func(item tree.Map) bool) {
	for i, item := range tree.Items[any](c.properties, list) {
		if object, ok := item.(tree.Map); ok && broken(object) {
			c.faults = append(c.faults, tree.Fault{Path: tree.ParsePath(list).Index(i).Child(member), Cause: cause})
		}
	}
}

// count is how many items a list is sure to have.
func (c *checker) count(list string) int { return len(tree.Items[tree.Map](c.properties, list)) }

func (c *checker) checkNames() {
	name, named := c.properties["ServiceName"].(string)
	c.refuse(named && name != "" && !validName(name), "ServiceName", "may have only letters, digits, hyphens and underscores")
	tags, _ := c.properties["Tags"].(tree.Map)
	for _, key := range tree.Keys(tags) {
		c.refuse(strings.HasPrefix(strings.ToLower(key), "aws:"), "Tags", fmt.Sprintf("the tag %q starts with aws:, which is reserved", key))
	}
}

func (c *checker) checkCapacity() {
	launchType, strategy := tree.Text(c.properties, launchKey), tree.Items[tree.Map](c.properties, strategyKey)
	c.refuse(launchType != "" && len(strategy) > 0, strategyKey, "cannot be given together with LaunchType")
	weighted := slices.ContainsFunc(strategy, func(item tree.Map) bool { return item["Weight"] != nil && item["Weight"] != 0.0 })
	c.refuse(len(strategy) > 1 && !weighted && tree.Known(c.properties[strategyKey]), strategyKey, "needs a Weight above 0 for at least one of its providers")
	c.refuse(launchType == "EC2" && tree.Text(c.properties, platformKey) != "", platformKey, "applies only to Fargate, and LaunchType is EC2")
	for _, list := range []string{"PlacementConstraints", "PlacementStrategies"} {
		c.refuse(onFargate(c.properties) && c.count(list) > 0, list, "is not supported on Fargate")
	}
	c.refuseItems("PlacementConstraints", "Expression", "cannot be given with the Type distinctInstance", func(item tree.Map) bool {
		return item["Type"] == "distinctInstance" && tree.Text(item, "Expression") != ""
	})
}

func (c *checker) checkDaemon() {
	if !isDaemon(c.properties) {
		return
	}
	const cause = "cannot be given for a DAEMON service, which runs one task on each instance"
	count, _ := c.properties[countKey].(float64)
	c.refuse(count > 0, countKey, cause)
	c.refuse(c.count("PlacementStrategies") > 0, "PlacementStrategies", cause)
	c.refuse(c.count("VolumeConfigurations") > 0, "VolumeConfigurations", "is not supported for a DAEMON service")
	c.refuse(onFargate(c.properties), "SchedulingStrategy", "DAEMON is not supported on Fargate")
	c.refuse(controllerOf(c.properties) != "", "SchedulingStrategy", "DAEMON needs the ECS deployment controller")
}

// mayBeExternal reports whether task sets may bring their own task definition and network.
func (c *checker) mayBeExternal() bool {
	return tree.Text(c.properties, controllerKey) == "EXTERNAL" || !tree.Known(c.properties["DeploymentController"])
}

func (c *checker) checkController() {
	c.require(!c.mayBeExternal(), definitionKey, "is required, unless DeploymentController.Type is EXTERNAL")
	for _, feature := range []string{breakerKey, rolloutKey + ".Alarms"} {
		c.refuse(controllerOf(c.properties) != "" && isOn(c.properties, feature+".Enable"), feature, "needs the ECS deployment controller")
	}
	for _, name := range shiftingStrategies {
		block, needed, strategy := rolloutKey+"."+name+"Configuration", strings.ToUpper(name), tree.Text(c.properties, rolloutKey+".Strategy")
		_, given := tree.At[tree.Map](c.properties, block)
		c.refuse(given && strategy != "" && strategy != needed, block, "needs the Strategy "+needed)
	}
	for _, member := range []string{".HealthyPercent", ".SourceServiceRevisionCleanup"} {
		c.require(isOn(c.properties, earlyKey+".Enable"), earlyKey+member, "is required when Enable is true")
	}
}

func (c *checker) checkNetwork() {
	_, inVPC := tree.At[tree.Map](c.properties, vpcKey)
	subnets, listed := tree.At[[]any](c.properties, vpcKey+".Subnets")
	c.require(c.properties[launchKey] == "FARGATE" && !c.mayBeExternal(), networkKey, "is required on Fargate")
	c.require(inVPC, vpcKey+".Subnets", "is required")
	c.refuse(listed && len(subnets) == 0, vpcKey+".Subnets", "needs at least one subnet")
	if role := tree.Text(c.properties, "Role"); role != "" && clusters.ShortName(role) != linkedRole {
		c.refuse(tree.Known(c.properties["LoadBalancers"]) && c.count("LoadBalancers") == 0, "Role", "can be given only together with LoadBalancers")
		c.refuse(inVPC, "Role", "cannot be given with NetworkConfiguration, for which ECS uses its service-linked role")
	}
	for _, list := range []string{"ServiceRegistries", "GatewayConnectors"} {
		c.refuse(c.count(list) > 1, list, "may have only one item")
	}
	c.refuseItems("LoadBalancers", "LoadBalancerName", "is for a Classic Load Balancer, and cannot be given with TargetGroupArn", func(item tree.Map) bool {
		return tree.Text(item, "LoadBalancerName") != "" && tree.Text(item, "TargetGroupArn") != ""
	})
}

func (c *checker) checkHooks() {
	c.refuseItems(hooksKey, "HookTargetArn", "is required for a Lambda hook", func(hook tree.Map) bool {
		return (hook["TargetType"] == nil || hook["TargetType"] == "AWS_LAMBDA") && hook["HookTargetArn"] == nil
	})
	c.refuseItems(hooksKey, "LifecycleStages", "a PAUSE hook cannot run at TEST_TRAFFIC_SHIFT or PRODUCTION_TRAFFIC_SHIFT", func(hook tree.Map) bool {
		stages := tree.Items[string](hook, "LifecycleStages")
		return hook["TargetType"] == "PAUSE" && (slices.Contains(stages, "TEST_TRAFFIC_SHIFT") || slices.Contains(stages, "PRODUCTION_TRAFFIC_SHIFT"))
	})
}
