package ecs

import (
	"slices"

	"github.com/mooring/mooring/internal/tree"
)

// maxDesired is the quota of tasks per service.
const maxDesired = 5000

// checkFields holds a service, as a request would leave it, to the API's rules.
func checkFields(fields, sent tree.Map) error {
	controller, daemon, strategy := controllerOf(fields), isDaemon(fields), strategyOf(fields)
	misplaced := func(configuration, strategy string) bool {
		return tree.Has(sent, "deploymentConfiguration."+configuration) && tree.Text(fields, "deploymentConfiguration.strategy") != strategy
	}
	for _, rule := range []struct {
		broken  bool
		message string
	}{
		{updatable[controller] == nil, "The deployment controller type is not valid."},
		{fields["taskDefinition"] == nil && controller != external, "TaskDefinition can not be blank."},
		{number(fields, "desiredCount") < 0 || number(fields, "desiredCount") > maxDesired, "The desired count must be between 0 and 5000."},
		{fields["launchType"] != nil && len(strategy) > 0, "Specifying both a launch type and capacity provider strategy is not supported. Remove one and try again."},
		{
			len(strategy) > 1 && !slices.ContainsFunc(strategy, func(item strategyItem) bool { return item.Weight > 0 }),
			"At least one capacity provider in the strategy must have a weight above zero.",
		},
		{fields["launchType"] == "EC2" && fields["platformVersion"] != nil, "The platform version must be null when specifying an EC2 launch type."},
		{onFargate(fields) && (has(fields, "placementConstraints") || has(fields, "placementStrategy")), "Placement constraints and strategies are not supported with FARGATE."},
		{daemon && number(sent, "desiredCount") > 0, "The daemon scheduling strategy does not support a desired count for services."},
		{daemon && (has(fields, "placementStrategy") || has(fields, "volumeConfigurations")), "The daemon scheduling strategy does not support placement strategies or volume configurations."},
		{daemon && (onFargate(fields) || controller != rolling), "The daemon scheduling strategy supports neither FARGATE nor the CODE_DEPLOY and EXTERNAL controllers."},
		{controller != rolling && detectsFailure(fields), "The deployment circuit breaker and alarms need the ECS deployment controller."},
		{
			controller == rolling && fields["availabilityZoneRebalancing"] == "ENABLED" && !hasHeadroom(fields),
			"Availability Zone Rebalancing does not support maximumPercent <= 100 % as deployment configuration.",
		},
		{controller == codeDeploy && !has(fields, "loadBalancers"), "A service that uses the CODE_DEPLOY deployment controller needs a load balancer."},
		{misplaced("linearConfiguration", "LINEAR") || misplaced("canaryConfiguration", "CANARY"), "A linear or canary configuration is only valid with that deployment strategy."},
		{len(tree.Items[any](fields, "serviceRegistries")) > 1, "A service can have only one service registry."},
		{len(tree.Items[any](fields, "gatewayConnectors")) > 1, "A service can have only one gateway connector."},
		{tree.Has(fields, "networkConfiguration.awsvpcConfiguration") && !has(fields, "networkConfiguration.awsvpcConfiguration.subnets"), "subnets can not be empty."},
	} {
		if rule.broken {
			return invalid("%s", rule.message)
		}
	}
	return nil
}

// checkDefinition holds the network against the task definition's mode, which one that was never registered lacks.
func (r *region) checkDefinition(fields tree.Map) error {
	if controllerOf(fields) == external {
		return nil
	}
	definition, err := r.definition(tree.Text(fields, "taskDefinition"))
	if err != nil {
		return err
	}
	switch mode, networked := tree.Text(definition.registered, "networkMode"), fields["networkConfiguration"] != nil; {
	case !networked && (mode == "awsvpc" || fields["launchType"] == "FARGATE"):
		return invalid("Network Configuration must be provided when networkMode 'awsvpc' is specified.")
	case networked && mode != "" && mode != "awsvpc":
		return invalid("Network Configuration is not valid for the given networkMode of this task definition.")
	}
	return nil
}

// checkController refuses a field that the controller keeps to itself, even one that is sent unchanged.
func checkController(s *service, fields, sent tree.Map) error {
	from, to := controllerOf(s.settings), controllerOf(fields)
	switch {
	case from != to && to == codeDeploy:
		return invalid("The deployment controller cannot be changed to CODE_DEPLOY.")
	case from != to && from != external && s.deployments[0].state == inProgress:
		return invalid("The deployment controller cannot be changed during a deployment.")
	case from == rolling && to != rolling && (needsRolling(s.fields()) || needsRolling(fields)):
		return invalid("The deployment controller cannot be changed while the service uses Service Connect, VPC Lattice, alarms, the circuit breaker or the BLUE_GREEN strategy.")
	case to != rolling && sent["forceNewDeployment"] == true:
		return invalid("Cannot force a new deployment on services with a %s deployment controller.", to)
	}
	for _, name := range tree.Keys(pick(sent, underRolling)) {
		if !slices.Contains(updatable[to], name) && !slices.Contains(updatable[from], name) {
			return invalid("Unable to update %s on services with a %s deployment controller.", name, to)
		}
	}
	return nil
}

// needsRolling reports whether a service uses something that ties it to ECS's own controller. The documents do not
// say whether one request may both give that up and move, so it may not.
func needsRolling(fields tree.Map) bool {
	connected, _ := tree.At[bool](fields, "serviceConnectConfiguration.enabled")
	return connected || detectsFailure(fields) || has(fields, "vpcLatticeConfigurations") || tree.Text(fields, "deploymentConfiguration.strategy") == "BLUE_GREEN"
}

// detectsFailure reports whether the circuit breaker or alarms are on.
func detectsFailure(fields tree.Map) bool {
	breaker, _ := tree.At[bool](fields, "deploymentConfiguration.deploymentCircuitBreaker.enable")
	alarms, _ := tree.At[bool](fields, "deploymentConfiguration.alarms.enable")
	return breaker || alarms
}
