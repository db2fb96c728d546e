package ecs

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/mooring/mooring/internal/tree"
)

// The deployment controllers.
const (
	rolling    = "ECS"
	codeDeploy = "CODE_DEPLOY"
	external   = "EXTERNAL"
)

// The fields that UpdateService takes, under each controller.
var (
	underExternal = []string{
		"desiredCount", "healthCheckGracePeriodSeconds", "placementConstraints", "placementStrategy",
		"enableECSManagedTags", "propagateTags", "deploymentController",
	}
	underCodeDeploy = slices.Concat(underExternal, []string{"deploymentConfiguration"})
	inSettings      = slices.Concat(underCodeDeploy, []string{"enableExecuteCommand", "availabilityZoneRebalancing", "schedulingStrategy", "roleArn"})
	underRolling    = slices.DeleteFunc(slices.Concat(inSettings, inRevision), func(name string) bool {
		return name == "launchType" || name == "schedulingStrategy" || name == "roleArn"
	})
	updatable = map[string][]string{rolling: underRolling, codeDeploy: underCodeDeploy, external: underExternal}
)

func controllerOf(fields tree.Map) string { return tree.Text(fields, "deploymentController.type") }

func isDaemon(fields tree.Map) bool { return fields["schedulingStrategy"] == "DAEMON" }

func number(root any, dotted string) int {
	n, _ := tree.At[float64](root, dotted)
	return int(n)
}

func has(fields tree.Map, list string) bool { return len(tree.Items[any](fields, list)) > 0 }

func strategyOf(fields tree.Map) (strategy []strategyItem) {
	for _, item := range tree.Items[tree.Map](fields, "capacityProviderStrategy") {
		strategy = append(strategy, strategyItem{Provider: path.Base(tree.Text(item, "capacityProvider")), Weight: number(item, "weight"), Base: number(item, "base")})
	}
	return strategy
}

func setStrategy(fields tree.Map, strategy []strategyItem) {
	var list []any
	for _, item := range strategy {
		list = append(list, tree.Map{"capacityProvider": item.Provider, "weight": float64(item.Weight), "base": float64(item.Base)})
	}
	if delete(fields, "capacityProviderStrategy"); list != nil {
		fields["capacityProviderStrategy"] = list
	}
}

func onFargate(fields tree.Map) bool {
	return fields["launchType"] == "FARGATE" || slices.ContainsFunc(strategyOf(fields), func(item strategyItem) bool { return isFargate(item.Provider) })
}

// initialFields are what a CreateService request comes to.
func (r *region) initialFields(c *cluster, in tree.Map) (tree.Map, error) {
	fields := with(tree.Map{
		"schedulingStrategy": "REPLICA", "deploymentController": tree.Map{"type": rolling}, "propagateTags": "NONE",
		"enableECSManagedTags": false, "enableExecuteCommand": false, "healthCheckGracePeriodSeconds": 0.0,
		"loadBalancers": []any{}, "serviceRegistries": []any{}, "placementConstraints": []any{}, "placementStrategy": []any{},
	}, tree.Clone(pick(in, slices.Concat(inSettings, inRevision))))
	role := tree.Text(in, "role")
	switch linked := role == "" || path.Base(role) == "AWSServiceRoleForECS"; {
	case !linked && !has(fields, "loadBalancers"):
		return nil, invalid("IAM roles are only valid for services configured to use load balancers.")
	case !linked && fields["networkConfiguration"] != nil:
		return nil, invalid("You cannot specify an IAM role for services that require a service linked role.")
	case fields["desiredCount"] == nil && !isDaemon(fields) && controllerOf(fields) != external:
		return nil, invalid("DesiredCount is missing")
	case linked:
		role = "aws-service-role/ecs.amazonaws.com/AWSServiceRoleForECS"
	}
	if !strings.HasPrefix(role, "arn:") {
		role = r.ARN("iam", path.Join("role", role))
	}
	fields["roleArn"] = role
	if fields["launchType"] == nil && !has(fields, "capacityProviderStrategy") {
		if setStrategy(fields, c.Strategy); len(c.Strategy) == 0 || isDaemon(fields) {
			setStrategy(fields, nil)
			fields["launchType"] = "EC2"
		}
	}
	if fields["availabilityZoneRebalancing"] == nil {
		fields["availabilityZoneRebalancing"] = map[bool]string{true: "ENABLED", false: "DISABLED"}[canRebalance(fields)]
	}
	return fields, r.complete(c, fields, in)
}

// canRebalance follows the developer guide's list of the services that Availability Zone rebalancing supports.
func canRebalance(fields tree.Map) bool {
	const zone = "attribute:ecs.availability-zone"
	placement := tree.Items[tree.Map](fields, "placementStrategy")
	return hasHeadroom(fields) && fields["launchType"] != "EXTERNAL" && !behindClassic(fields) &&
		(len(placement) == 0 || placement[0]["field"] == zone) && !strings.Contains(tree.JSON(fields["placementConstraints"]), zone)
}

// hasHeadroom reports whether a service may start a task before it stops one.
func hasHeadroom(fields tree.Map) bool {
	percent, limited := tree.At[float64](fields, "deploymentConfiguration.maximumPercent")
	return !isDaemon(fields) && (!limited || percent > 100)
}

func behindClassic(fields tree.Map) bool {
	return slices.ContainsFunc(tree.Items[tree.Map](fields, "loadBalancers"), func(balancer tree.Map) bool { return balancer["loadBalancerName"] != nil })
}

// updatedFields are what an UpdateService request comes to. What it omits is unchanged.
func (r *region) updatedFields(s *service, in tree.Map) (tree.Map, error) {
	before, sent := s.fields(), tree.Clone(pick(in, underRolling))
	fields := with(tree.Clone(before), sent)
	if err := checkController(s, fields, in); err != nil {
		return nil, err
	}
	if configuration, given := sent["deploymentConfiguration"].(tree.Map); given {
		kept, _ := tree.At[tree.Map](tree.Clone(before), "deploymentConfiguration")
		// The breaker is the one block whose omitted members are kept.
		if breaker, given := configuration["deploymentCircuitBreaker"].(tree.Map); given {
			earlier, _ := kept["deploymentCircuitBreaker"].(tree.Map)
			setDefaults(breaker, earlier)
		}
		fields["deploymentConfiguration"] = with(kept, configuration)
	}
	switch {
	case has(sent, "capacityProviderStrategy"):
		delete(fields, "launchType")
	case sent["capacityProviderStrategy"] != nil && before["launchType"] == nil:
		fields["launchType"] = cmp.Or(s.launchType, map[bool]string{true: "FARGATE", false: "EC2"}[onFargate(before)])
	}
	if !onFargate(fields) && sent["platformVersion"] == nil {
		delete(fields, "platformVersion")
	}
	if err := r.complete(s.cluster, fields, in); err != nil {
		return nil, err
	}
	if !slices.Equal(strategyOf(before), strategyOf(fields)) && in["forceNewDeployment"] != true {
		return nil, invalid("When switching from launch type to capacity provider strategy on an existing service, or making a change to a capacity provider strategy on a service that is already using one, you must force a new deployment.")
	}
	return fields, nil
}

// complete checks a service's fields, and gives them the form in which they read back.
func (r *region) complete(c *cluster, fields, sent tree.Map) error {
	if reference := tree.Text(sent, "taskDefinition"); reference != "" {
		definition, err := r.definition(reference)
		switch {
		case err != nil:
			return clientError("TaskDefinition not found.")
		case definition.status != active:
			return clientError("TaskDefinition is inactive")
		}
		fields["taskDefinition"] = definition.arn
	}
	if err := cmp.Or(checkFields(fields, sent), r.checkDefinition(fields)); err != nil {
		return err
	}
	if has(sent, "capacityProviderStrategy") {
		if err := r.checkStrategy(c, strategyOf(fields), c.Providers); err != nil {
			return err
		}
	}
	setStrategy(fields, strategyOf(fields))
	if onFargate(fields) {
		setDefaults(fields, tree.Map{"platformVersion": "LATEST"})
	}
	if network, given := tree.At[tree.Map](fields, "networkConfiguration.awsvpcConfiguration"); given {
		setDefaults(network, tree.Map{"assignPublicIp": "DISABLED", "securityGroups": []any{}})
	}
	for _, item := range tree.Items[tree.Map](fields, "placementStrategy") {
		if field := tree.Text(item, "field"); field == "cpu" || field == "memory" {
			item["field"] = strings.ToUpper(field)
		}
	}
	for _, volume := range tree.Items[tree.Map](fields, "volumeConfigurations") {
		if managed, given := volume["managedEBSVolume"].(tree.Map); given {
			setDefaults(managed, tree.Map{"filesystemType": "xfs"})
		}
	}
	completeDeploymentConfiguration(fields)
	r.completeServiceConnect(c, fields)
	reorderSets(fields)
	return nil
}

func setDefaults(object, defaults tree.Map) {
	for name, value := range defaults {
		if object[name] == nil {
			object[name] = value
		}
	}
}

func completeDeploymentConfiguration(fields tree.Map) {
	setDefaults(fields, tree.Map{"deploymentConfiguration": tree.Map{}})
	configuration, _ := fields["deploymentConfiguration"].(tree.Map)
	if isDaemon(fields) {
		setDefaults(configuration, tree.Map{"maximumPercent": 100.0, "minimumHealthyPercent": 0.0})
	}
	setDefaults(configuration, tree.Map{"maximumPercent": 200.0, "minimumHealthyPercent": 100.0})
	if controllerOf(fields) != rolling {
		return
	}
	if strategy := configuration["strategy"]; strategy != nil && strategy != "ROLLING" {
		setDefaults(configuration, tree.Map{"bakeTimeInMinutes": 15.0})
	}
	setDefaults(configuration, tree.Map{"strategy": "ROLLING", "bakeTimeInMinutes": 0.0, "deploymentCircuitBreaker": tree.Map{"enable": false, "rollback": false}})
	if breaker, given := configuration["deploymentCircuitBreaker"].(tree.Map); given {
		setDefaults(breaker, tree.Map{"resetOnHealthyTask": true, "thresholdConfiguration": tree.Map{"type": "BOUNDED_PERCENT", "value": 50.0}})
	}
	for strategy, defaults := range map[string]tree.Map{
		"LINEAR": {"stepPercent": 10.0, "stepBakeTimeInMinutes": 6.0},
		"CANARY": {"canaryPercent": 5.0, "canaryBakeTimeInMinutes": 10.0},
	} {
		name := strings.ToLower(strategy) + "Configuration"
		given, _ := configuration[name].(tree.Map)
		if delete(configuration, name); configuration["strategy"] == strategy {
			configuration[name] = with(defaults, given)
		}
	}
	for _, hook := range tree.Items[tree.Map](configuration, "lifecycleHooks") {
		setDefaults(hook, tree.Map{"targetType": "AWS_LAMBDA"})
		if timeout, given := hook["timeoutConfiguration"].(tree.Map); given {
			setDefaults(timeout, tree.Map{"action": "ROLLBACK", "timeoutInMinutes": 1440.0})
		}
	}
}

// completeServiceConnect takes any namespace to exist, and a cluster's default one to have the cluster's name.
func (r *region) completeServiceConnect(c *cluster, fields tree.Map) {
	connect, _ := fields["serviceConnectConfiguration"].(tree.Map)
	if connect["enabled"] != true {
		delete(fields, "serviceConnectConfiguration")
		return
	}
	namespace := cmp.Or(tree.Text(connect, "namespace"), c.Name)
	if strings.HasPrefix(namespace, "arn:") {
		namespace = cmp.Or(r.namespaces[namespace], path.Base(namespace))
	} else {
		arn := r.ARN("servicediscovery", "namespace/ns-"+tree.Digest(namespace)[:16])
		connect["namespace"], r.namespaces[arn] = arn, namespace
	}
	for _, item := range tree.Items[tree.Map](connect, "services") {
		setDefaults(item, tree.Map{"discoveryName": item["portName"]})
		for _, alias := range tree.Items[tree.Map](item, "clientAliases") {
			setDefaults(alias, tree.Map{"dnsName": tree.Text(item, "discoveryName") + "." + namespace})
		}
	}
}

// reorderSets sorts backwards, so that a set seldom reads back as it was sent.
func reorderSets(fields tree.Map) {
	for _, dotted := range []string{
		"capacityProviderStrategy", "loadBalancers", "placementConstraints", "deploymentConfiguration.alarms.alarmNames",
		"networkConfiguration.awsvpcConfiguration.subnets", "networkConfiguration.awsvpcConfiguration.securityGroups",
	} {
		set, _ := tree.At[[]any](fields, dotted)
		slices.SortFunc(set, func(a, b any) int { return cmp.Compare(tree.JSON(b), tree.JSON(a)) })
	}
}
