package service_test

import (
	"regexp"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/mooring/mooring/internal/resource"
	. "github.com/mooring/mooring/internal/sandbox/sandboxtest"
	"github.com/mooring/mooring/internal/sandbox/world"
	"github.com/mooring/mooring/internal/tree"
)

func TestAnOmittedCountStartsAtOneAndIsThenLeftAlone(t *testing.T) {
	run(t, func(s site) {
		s.deploy("DesiredCount: null")
		Equal(s.Harness, "count", s.live().DesiredCount, 1)
		s.drift(ecs.UpdateServiceInput{DesiredCount: aws.Int32(0)})
		s.deploy("DesiredCount: null", "TaskDefinition: web:2")
		Equal(s.Harness, "count", s.live().DesiredCount, 0)
		s.expectQuiet()
	})
}

func TestAnUpdateLeavesAScalersCountUnlessTheTemplateChangesIt(t *testing.T) {
	run(t, func(s site) {
		s.deploy()
		s.scale(100)
		Equal(s.Harness, "writes", s.WritesDuring(func() { s.deploy("Tags: [{Key: team, Value: shop}]") }), []string{"ecs:TagResource"})
		Equal(s.Harness, "sent", s.updates(func() { s.deploy("TaskDefinition: web:2") }), []string{`{"taskDefinition":"web:2"}`})
		Equal(s.Harness, "count", s.live().DesiredCount, 100)
		s.deploy("TaskDefinition: web:2", "DesiredCount: 150")
		Equal(s.Harness, "running", s.live().RunningCount, 150)
	})
}

func TestAReplacementStartsFromTheLiveCount(t *testing.T) {
	run(t, func(s site) {
		s.deploy(unnamed)
		old := s.id()
		Equal(s.Harness, "the name is generated", regexp.MustCompile(`/main/app-Subject-[0-9a-f]{12}$`).MatchString(old), true)
		s.scale(100)
		s.deploy("Management: {WaitFor: Accepted}")
		Equal(s.Harness, "services", s.Live(s.Harness), []string{webARN})
		Equal(s.Harness, "running", s.live().RunningCount, 100)
	})
}

func TestWhatCannotBeDoneIsRefusedBeforeAnyWrite(t *testing.T) {
	for _, c := range []struct{ before, after, cause string }{
		{"{}", "LaunchType: EC2", "would have the same id"},
		{"{}", shifted, "would have the same id"},
		{"LaunchType: EC2", bridged, "no way to clear"},
		{bridged, "LaunchType: EC2", "would have the same id"},
		{"{}", "DeploymentConfiguration: {Strategy: ROLLING, LinearConfiguration: {StepPercent: 20}}", "needs the Strategy LINEAR"},
		{shifted, shifted[:len(shifted)-1] + ", " + nonce("a") + "}", "CodeDeploy deploys this service"},
	} {
		run(t, func(s site) {
			s.deploy(c.before)
			Equal(s.Harness, "writes", s.WritesDuring(func() { s.RollsBack(s.template(c.after), c.cause) }), nil)
		})
	}
}

func TestRemovingAPropertySendsItsOffValue(t *testing.T) {
	const rest = `"bakeTimeInMinutes":0,"deploymentCircuitBreaker":{"enable":false,"rollback":false},"maximumPercent":200,"minimumHealthyPercent":100,"strategy":"ROLLING"}}`
	for _, c := range []struct{ property, sent string }{
		{"LoadBalancers: [{TargetGroupArn: blue, ContainerName: main, ContainerPort: 80}]", `{"loadBalancers":[]}`},
		{"ServiceConnectConfiguration: {Enabled: true, Namespace: shop.local}", `{"serviceConnectConfiguration":{"enabled":false}}`},
		{"VolumeConfigurations: [{Name: data, ManagedEBSVolume: {RoleArn: 'arn:aws:iam::123456789012:role/disks'}}]", `{"volumeConfigurations":[]}`},
		{"GatewayConnectors: [{PortName: http}]", `{"gatewayConnectors":[]}`},
		{"PlatformVersion: 1.3.0", `{"platformVersion":"LATEST"}`},
		{"EnableExecuteCommand: true", `{"enableExecuteCommand":false}`},
		{"AvailabilityZoneRebalancing: DISABLED", `{"availabilityZoneRebalancing":"ENABLED"}`},
		{breaker, `{"deploymentConfiguration":{` + rest},
		{"DeploymentConfiguration: {MaximumPercent: 150, Strategy: CANARY, CanaryConfiguration: {CanaryPercent: 20}}", `{"deploymentConfiguration":{` + rest},
		{
			"DeploymentConfiguration: {Alarms: {AlarmNames: [errors], Enable: true, Rollback: true}}",
			`{"deploymentConfiguration":{"alarms":{"alarmNames":[],"enable":false,"rollback":false},` + rest,
		},
		{
			"Monitoring: {MetricConfigurations: [{MetricNames: [CPUUtilization], ResolutionSeconds: 20}]}",
			`{"monitoring":{"metricConfigurations":[{"metricNames":["CPUUtilization","MemoryUtilization"],"resolutionSeconds":60}]}}`,
		},
	} {
		run(t, func(s site) {
			s.deploy(c.property)
			s.expectQuiet()
			Equal(s.Harness, "sent without "+c.property, s.updates(func() { s.deploy() }), []string{c.sent})
			s.expectQuiet()
		})
	}
}

func TestSpellingOutWhatIsSoWritesNothing(t *testing.T) {
	run(t, func(s site) {
		s.deploy()
		s.Pass(time.Minute)
		Equal(s.Harness, "sent", s.updates(func() {
			s.deploy(`
Cluster: arn:aws:ecs:us-east-1:123456789012:cluster/main
TaskDefinition: arn:aws:ecs:us-east-1:123456789012:task-definition/web:1
NetworkConfiguration: {AwsvpcConfiguration: {Subnets: [subnet-b, subnet-a], SecurityGroups: [sg-a], AssignPublicIp: DISABLED}}
DeploymentController: {Type: ECS}
DeploymentConfiguration: {MaximumPercent: 200, Alarms: {AlarmNames: [], Enable: false, Rollback: false}}
ServiceConnectConfiguration: {Enabled: false, Namespace: unused}
Role: AWSServiceRoleForECS
SchedulingStrategy: REPLICA
PlacementConstraints: []
CapacityProviderStrategy: []`)
		}), nil)
		s.expectQuiet()
	})
}

func TestABareFamilyIsPinnedForEachRequest(t *testing.T) {
	run(t, func(s site) {
		const family = "TaskDefinition: shop"
		s.register("shop", "shop:v1")
		s.deploy(family, "Management: {Allow: [Redeploy]}")
		s.register("shop", "shop:v2")
		s.expectQuiet()
		s.RollsBack(Stack(stack, s.Failing(s.resources(family, "DesiredCount: 3"))), "told to fail")
		Equal(s.Harness, "after a rollback", s.definition(), "shop:1")
		s.deploy(family, "DesiredCount: 3")
		Equal(s.Harness, "after an update", s.definition(), "shop:2")
	})
}

func TestALaunchTypeBecomesAStrategyAndBackInPlace(t *testing.T) {
	run(t, func(s site) {
		s.attachFargate()
		s.deploy()
		Equal(s.Harness, "sent", s.updates(func() { s.deploy(onSpot) }),
			[]string{`{"capacityProviderStrategy":[{"capacityProvider":"FARGATE_SPOT","weight":1}],"forceNewDeployment":true}`})
		s.expectQuiet()
		Equal(s.Harness, "sent", s.updates(func() { s.deploy() }), []string{`{"capacityProviderStrategy":[],"forceNewDeployment":true}`})
		Equal(s.Harness, "launch type", s.live().LaunchType, types.LaunchTypeFargate)
		s.expectQuiet()
	})
}

func TestWithNeitherTheClustersStrategyIsInherited(t *testing.T) {
	run(t, func(s site) {
		s.attachFargate(types.CapacityProviderStrategyItem{CapacityProvider: new("FARGATE"), Weight: 7})
		for _, c := range []struct {
			overrides string
			weight    int32
		}{{"LaunchType: null", 7}, {onSpot, 1}, {"LaunchType: null", 7}} {
			s.deploy(c.overrides)
			Equal(s.Harness, "weight", s.live().CapacityProviderStrategy[0].Weight, c.weight)
			s.expectQuiet()
		}
	})
}

func TestANamespaceIsFollowedByName(t *testing.T) {
	run(t, func(s site) {
		namespace := func() string { return *s.live().Deployments[0].ServiceConnectConfiguration.Namespace }
		s.deploy("ServiceConnectConfiguration: {Enabled: true, Namespace: shop.local}")
		shop := namespace()
		s.inject("UpdateService", 1, world.Fault{LoseReply: true})
		s.deploy("ServiceConnectConfiguration: {Enabled: true, Namespace: depot.local}")
		depot := namespace()
		Equal(s.Harness, "the namespace changed", depot != shop, true)
		s.expectQuiet()
		s.drift(ecs.UpdateServiceInput{ServiceConnectConfiguration: &types.ServiceConnectConfiguration{Enabled: true, Namespace: &shop}})
		Equal(s.Harness, "the namespace after repair", namespace(), depot)
	})
}

func TestAPipelinesRevisionIsNeverSentBack(t *testing.T) {
	run(t, func(s site) {
		const ignore = "Management: {IgnoreChanges: [TaskDefinition], Allow: [Redeploy]}"
		s.deploy(ignore)
		s.drift(ecs.UpdateServiceInput{TaskDefinition: new("web:23")})
		_, err := s.api.DeregisterTaskDefinition(s.Context(), &ecs.DeregisterTaskDefinitionInput{TaskDefinition: new("web:1")})
		s.Check(err)
		s.deploy(ignore, "DesiredCount: 3")
		Equal(s.Harness, "task definition", s.definition(), "web:23")
		s.expectQuiet()
	})
}

func TestAdoptingANativeServiceRestartsNothing(t *testing.T) {
	run(t, func(s site) {
		const extras = "ServiceConnectConfiguration: {Enabled: true, Namespace: shop.local}"
		native := tree.Map{"Type": "AWS::ECS::Service", "DeletionPolicy": "Retain", "Properties": Overlay(s.Base, "ServiceName: web", extras, nonce("a"))}
		s.Harness.Deploy(Stack(stack, tree.Map{"Native": native}))
		writes := s.WritesDuring(func() { s.deploy(unnamed, extras, nonce("a"), "Management: {ExternalName: '"+webARN+"'}") })
		Equal(s.Harness, "writes", writes, []string{"ecs:TagResource"})
		Equal(s.Harness, "deployments", s.deployments(), 1)
		s.expectQuiet()
	})
}

func TestAFailedAdoptionPutsTheServiceBack(t *testing.T) {
	run(t, func(s site) {
		s.Existing(s.Harness, map[string]string{resource.TagAdoptable: stack})
		before := s.Read(s.Harness, webARN)
		s.RollsBack(s.template(broken, "Management: {ExternalName: web}"), "CannotPullContainerError")
		Equal(s.Harness, "the service", s.Read(s.Harness, webARN), before)
	})
}

func TestRebalancingThatNobodyAskedForMakesWayForTheTemplate(t *testing.T) {
	const tight = "DeploymentConfiguration: {MaximumPercent: 100, MinimumHealthyPercent: 0}"
	run(t, func(s site) {
		s.deploy()
		s.RollsBack(Stack(stack, s.Failing(s.resources(tight))), "told to fail")
		Equal(s.Harness, "after a rollback", s.live().AvailabilityZoneRebalancing, "ENABLED")
		s.deploy(tight)
		Equal(s.Harness, "after an update", s.live().AvailabilityZoneRebalancing, "DISABLED")
		s.RollsBack(s.template(tight, "AvailabilityZoneRebalancing: ENABLED"), "does not support maximumPercent")
	})
	run(t, func(s site) {
		s.deploy(tight)
		s.deploy()
		Equal(s.Harness, "of a service that never had it", s.live().AvailabilityZoneRebalancing, "DISABLED")
	})
}

func TestAnEmptyTextIsAnAbsentOne(t *testing.T) {
	run(t, func(s site) {
		s.deploy(`{Role: "", PlatformVersion: "", LoadBalancers: [{TargetGroupArn: blue, LoadBalancerName: "", ContainerName: main, ContainerPort: 80}]}`)
		Equal(s.Harness, "balancer's name", s.live().LoadBalancers[0].LoadBalancerName, nil)
		s.expectQuiet()
	})
}

func TestAnEmptyTextIsAbsentAtAnyDepthButInTheUsersOwnData(t *testing.T) {
	run(t, func(s site) {
		s.deploy()
		s.deploy(`
ServiceConnectConfiguration:
  {Enabled: true, Namespace: "", Services: [{PortName: http, DiscoveryName: ""}], LogConfiguration: {LogDriver: awslogs, Options: {prefix: ""}}}
VolumeConfigurations: [{Name: data, ManagedEBSVolume: {RoleArn: 'arn:aws:iam::123456789012:role/disks', SnapshotId: ""}}]`)
		primary := s.live().Deployments[0]
		Equal(s.Harness, "snapshot", primary.VolumeConfigurations[0].ManagedEBSVolume.SnapshotId, nil)
		Equal(s.Harness, "options", primary.ServiceConnectConfiguration.LogConfiguration.Options, map[string]string{"prefix": ""})
		s.expectQuiet()
	})
}

func TestABlockThatTheLiveStrategyRulesOutIsRefusedByECS(t *testing.T) {
	run(t, func(s site) {
		s.deploy()
		s.RollsBack(s.template("DeploymentConfiguration: {CanaryConfiguration: {CanaryPercent: 20}}"), "only valid with that deployment strategy")
	})
}
