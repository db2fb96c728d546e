package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mooring/mooring/internal/diff"
	"github.com/mooring/mooring/internal/kinds/clusters"
	"github.com/mooring/mooring/internal/resource"
	"github.com/mooring/mooring/internal/shape"
	"github.com/mooring/mooring/internal/tree"
	"github.com/mooring/mooring/schemas"
)

// plan works out an UpdateService call: the top-level properties that changed, each whole, and whether to force a deployment.
func (d driver) plan(ctx context.Context, r resource.Resource, update resource.Update) (fields tree.Map, force bool, err error) {
	after := outcome(update)
	controller := controllerOf(after)
	if force, err = forces(r, update); err != nil {
		return nil, false, err
	}
	if err := d.CheckUpdate(ctx, r, update); err != nil {
		return nil, false, err
	}
	if controller != controllerOf(update.Seen.Properties) && update.Seen.Busy {
		return nil, false, resource.RetryFor(resource.UntilDeadline, errors.New("its controller cannot change during a deployment"))
	}
	fields = tree.Map{}
	for _, change := range update.Changes {
		owned := controller != "" && change.Path.Within(taskSetKeys...)
		if key := change.Path[0]; !owned && !change.Path.Within(fixedKeys...) && !change.Path.Within("Tags", forceKey, launchKey, strategyKey) {
			tree.Set(fields, tree.Path{key}, wholeValue(key, after, r.Desired, update))
		}
	}
	if controller != "" || !update.Changes.Touch(launchKey, strategyKey) {
		return fields, force, nil
	}
	strategy, err := d.strategy(ctx, locate(r.Address), update.Target)
	if err != nil {
		return nil, false, err
	}
	// ECS refuses a new strategy without a deployment.
	fields[strategyKey] = strategy
	force = force || !rules().Equal(tree.Path{strategyKey}, strategy, tree.Items[any](update.Seen.Properties, strategyKey))
	if len(strategy) > 0 && !onFargate(tree.Map{strategyKey: strategy}) || update.Target[launchKey] == "EC2" {
		delete(fields, platformKey)
	}
	return fields, force, nil
}

// unties reports whether an update leaves ECS's own controller, and gives up a feature that forbids that.
// ECS is not known to take both in one call, so the move follows in another.
func unties(update resource.Update) bool {
	tied := func(service tree.Map) bool {
		return isOn(service, connectKey+".Enabled") || hasItems(service, "VpcLatticeConfigurations") || isOn(service, breakerKey+".Enable") ||
			isOn(service, rolloutKey+".Alarms.Enable") || cmp.Or(tree.Text(service, rolloutKey+".Strategy"), "ROLLING") != "ROLLING"
	}
	before, after := update.Seen.Properties, outcome(update)
	return controllerOf(before) == "" && controllerOf(after) != "" && tied(before) && !tied(after)
}

// CheckUpdate refuses to force a deployment that is not ECS's to start.
func (driver) CheckUpdate(_ context.Context, _ resource.Resource, update resource.Update) error {
	if controller := controllerOf(outcome(update)); controller != "" && asksToForce(update) {
		return fmt.Errorf("%s cannot start a deployment, because %s deploys this service", forceKey, controller)
	}
	return nil
}

func asksToForce(update resource.Update) bool {
	return update.Changes.Touch(forceKey) && isOn(update.Target, forceKey+".EnableForceNewDeployment") && !update.RollingBack
}

// outcome is the service as an update should leave it. What the template does not mention stays as it is.
func outcome(update resource.Update) tree.Map {
	after, _ := diff.Rules{}.Fill(update.Target, update.Seen.Properties)
	for _, change := range update.Changes {
		if change.To == nil {
			tree.Set(after, change.Path, nil)
		}
	}
	return after
}

func wholeValue(key string, after, desired tree.Map, update resource.Update) any {
	switch {
	case key == rolloutKey:
		return deploymentConfiguration(after, update)
	case key == rebalancingKey && after[key] == nil:
		return defaultRebalancing(after)
	case key == connectKey && !isOn(update.Seen.Properties, connectKey+".Enabled") && desired[key] != nil:
		// It is off, so there is nothing live to leave alone.
		whole, _ := diff.Rules{}.Fill(update.Target, desired)
		return whole[key]
	case key == connectKey && !isOn(after, connectKey+".Enabled"):
		return tree.Map{"Enabled": false}
	}
	return after[key]
}

// deploymentConfiguration spells out every member, since ECS does not say whether it keeps one that is left out.
func deploymentConfiguration(after tree.Map, update resource.Update) tree.Map {
	block, _ := after[rolloutKey].(tree.Map)
	declared, _ := update.Target[rolloutKey].(tree.Map)
	unsaid := tree.Map{"MaximumPercent": 200.0, "MinimumHealthyPercent": 100.0}
	if isDaemon(after) {
		unsaid = tree.Map{"MaximumPercent": 100.0, "MinimumHealthyPercent": 0.0}
	}
	strategy := cmp.Or(tree.Text(block, "Strategy"), "ROLLING")
	switch {
	case controllerOf(after) != "":
		// The other members read back under any controller, but are ECS's own.
		kept := tree.Clone(declared)
		copyKeys(kept, block, tree.Keys(unsaid, declared))
		block = kept
	case strategy == "ROLLING":
		unsaid["BakeTimeInMinutes"] = 0.0
	default:
		unsaid["BakeTimeInMinutes"] = 15.0
	}
	if block["Alarms"] != nil {
		unsaid["Alarms"] = tree.Map{"AlarmNames": []any{}}
	}
	if update.Changes.Touch(rolloutKey+".Strategy") && declared["BakeTimeInMinutes"] == nil {
		delete(block, "BakeTimeInMinutes")
	}
	// ECS fills these in even for a breaker that is off. It is not known to take them back for one.
	for _, member := range []string{breakerKey + ".ResetOnHealthyTask", breakerKey + ".ThresholdConfiguration"} {
		path := tree.ParsePath(member)
		if value, _ := tree.Get(block, path[1:]); value != nil && !update.Changes.Touch(member) && rules().Equal(path, value, nil) {
			tree.Set(block, path[1:], nil)
		}
	}
	// A block that the strategy has left behind goes. One that the template asks for is ECS's to refuse.
	for _, name := range shiftingStrategies {
		asked := update.Changes.Where(func(change diff.Change) bool { return !change.Removed }).Touch(rolloutKey + "." + name + "Configuration")
		if strategy != strings.ToUpper(name) && !asked {
			delete(block, name+"Configuration")
		}
	}
	block, _ = diff.Rules{}.Fill(block, unsaid)
	return block
}

// fitRebalancing turns off the rebalancing that ECS turned on unasked, for as long as it would have ECS refuse the template.
func (n notes) fitRebalancing(fields tree.Map, update resource.Update) {
	after := outcome(update)
	switch fitting := defaultRebalancing(after); {
	case update.Target[rebalancingKey] != nil, fields[rebalancingKey] != nil:
		delete(n, memoUnbalanced)
	case controllerOf(after) != "", fitting == defaultRebalancing(update.Seen.Properties):
	case fitting == "DISABLED" && after[rebalancingKey] == "ENABLED", fitting == "ENABLED" && n[memoUnbalanced] != "":
		fields[rebalancingKey] = fitting
		n.mark(memoUnbalanced, fitting == "DISABLED")
	}
}

// defaultRebalancing is what a new service would get: it is on unless the service is one that ECS cannot rebalance.
func defaultRebalancing(service tree.Map) string {
	const zone = "attribute:ecs.availability-zone"
	mentions := func(list, member, text string) bool {
		return slices.ContainsFunc(tree.Items[tree.Map](service, list), func(item tree.Map) bool {
			return item[member] != nil && strings.Contains(tree.Text(item, member), text)
		})
	}
	percent, limited := tree.At[float64](service, rolloutKey+".MaximumPercent")
	placement := tree.Items[tree.Map](service, "PlacementStrategies")
	if isDaemon(service) || service[launchKey] == "EXTERNAL" || limited && percent <= 100 || len(placement) > 0 && placement[0]["Field"] != zone ||
		mentions("PlacementConstraints", "Expression", zone) || mentions("LoadBalancers", "LoadBalancerName", "") {
		return "DISABLED"
	}
	return "ENABLED"
}

// strategy is the one that a template comes to: its own, none for a launch type, or else the cluster's default.
func (d driver) strategy(ctx context.Context, at location, target tree.Map) ([]any, error) {
	if target[strategyKey] != nil || target[launchKey] != nil || isDaemon(target) {
		return tree.Items[any](target, strategyKey), nil
	}
	found, err := clusters.Describe(ctx, d.api(), []string{at.cluster})
	if err != nil {
		// Whatever became of the read, nothing was written.
		return nil, resource.RetryFor(resource.Classify(err).Patience, err)
	}
	inherited := shape.Rules{Rename: map[string]string{strategyKey: "DefaultCapacityProviderStrategy"}}.Read(found[at.cluster], schemas.For(Type))
	return tree.Items[any](inherited, strategyKey), nil
}
