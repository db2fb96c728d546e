package contract

import (
	"testing"

	"github.com/mooring/mooring/internal/resource"
	. "github.com/mooring/mooring/internal/sandbox/sandboxtest"
	"github.com/mooring/mooring/internal/tree"
	"github.com/mooring/mooring/tests/fixtures"
)

// These stories are too rare for a quick run of generated ones to meet.
func TestRareStoriesLoseNothing(t *testing.T) {
	const (
		distinct   = "{LaunchType: EC2, PlacementConstraints: [{Type: distinctInstance}]}"
		codeDeploy = "{DeploymentController: {Type: CODE_DEPLOY}, LoadBalancers: [{TargetGroupArn: blue, ContainerName: main, ContainerPort: 80}]}"
		balanced   = "LoadBalancers: [{TargetGroupArn: blue, ContainerName: main, ContainerPort: 80}]"
		shared     = "{Sharing: Additive, DefaultCapacityProviderStrategy: []}"
	)
	service, providers, azure := fixtures.Service(), fixtures.CapacityProviders(), fixtures.Azure()
	for name, c := range map[string]struct {
		f fixtures.Fixture
		// Each is laid over the fixture's Base. A resource that is made is then adopted.
		made, first, edited, second             string
		ignoredFirst, ignoredSecond, initSecond []string
		repaired                                bool
	}{
		"an edited list comes back": {
			f: service, first: distinct, edited: "{LaunchType: EC2, PlacementConstraints: [{Type: memberOf, Expression: a}]}", second: "LaunchType: EC2",
		},
		"a value that was live already stays":   {f: service, edited: "PropagateTags: SERVICE", second: "PropagateTags: SERVICE"},
		"a count that was dropped stays":        {f: service, edited: "DesiredCount: 9", second: "DesiredCount: null"},
		"a value that was only initial stays":   {f: service, first: "PropagateTags: NONE", edited: "PropagateTags: SERVICE", second: "PropagateTags: TASK_DEFINITION", initSecond: []string{"PropagateTags"}},
		"an ignored value outlives its mention": {f: service, second: "HealthCheckGracePeriodSeconds: null", ignoredFirst: []string{"HealthCheckGracePeriodSeconds"}},
		"a value that was ignored comes back":   {f: service, second: "HealthCheckGracePeriodSeconds: 5", ignoredFirst: []string{"HealthCheckGracePeriodSeconds"}},
		"leaving CodeDeploy rolls back":         {f: service, first: codeDeploy, edited: codeDeploy, second: balanced},
		"a bake time comes back with its strategy": {
			f: service, made: "DeploymentConfiguration: {Strategy: CANARY, BakeTimeInMinutes: 81}",
			first: "DeploymentConfiguration: {Strategy: CANARY}", second: "DeploymentConfiguration: {Strategy: LINEAR}",
		},
		"an adoption that added a block is undone": {
			f: service, made: "ServiceConnectConfiguration: {Enabled: true, Namespace: shop.local}",
			first: "ServiceConnectConfiguration: {Enabled: true, AccessLogConfiguration: {Format: TEXT}, LogConfiguration: {LogDriver: splunk, Options: {}}}",
		},
		"a block that was live before it was declared stays": {
			f: service, edited: "ServiceConnectConfiguration: {Enabled: true, LogConfiguration: {LogDriver: splunk, Options: {a: b}}}",
			second: "ServiceConnectConfiguration: {Enabled: true, LogConfiguration: {LogDriver: awslogs}}",
		},
		"a namespace keeps its name through a rollback": {
			f: service, first: "ServiceConnectConfiguration: {Enabled: true, Namespace: shop.local}", repaired: true,
		},
		"a namespace keeps its name through the rollback of an ARN": {
			f: service, first: "ServiceConnectConfiguration: {Enabled: true, Namespace: shop.local}", repaired: true,
			second: "ServiceConnectConfiguration: {Enabled: true, Namespace: 'arn:aws:servicediscovery:us-east-1:123456789012:namespace/ns-a'}",
		},
		"a connector is drift where none is declared": {
			f: service, first: "GatewayConnectors: []", edited: "GatewayConnectors: [{PortName: http}]", repaired: true,
			second: "{GatewayConnectors: [], Monitoring: {MetricConfigurations: [{MetricNames: [CPUUtilization], ResolutionSeconds: 20}]}}",
		},
		"an initial configuration of the other sort replaces a fleet": {
			f: fixtures.DeadlineFleet(), initSecond: []string{"Configuration"},
			second: "Configuration: {CustomerManaged: {Mode: NO_SCALING, WorkerCapabilities: {CpuArchitectureType: x86_64, OsFamily: LINUX, VCpuCount: {Min: 1}, MemoryMiB: {Min: 512}}}}",
		},
		"a plan knows that CodeDeploy takes no forced deployment": {
			f: service, first: codeDeploy, edited: codeDeploy, second: codeDeploy[:len(codeDeploy)-1] + ", ForceNewDeployment: {EnableForceNewDeployment: true}}",
		},
		"an adopted share keeps a provider that it found later": {
			f: providers, made: "DefaultCapacityProviderStrategy: []",
			second: "{Sharing: Additive, DefaultCapacityProviderStrategy: [], CapacityProviders: [FARGATE, FARGATE_SPOT, gpu]}",
			edited: shared,
			first:  "{Sharing: Additive, DefaultCapacityProviderStrategy: [], CapacityProviders: [FARGATE]}",
		},
		"an adopted share keeps a strategy that it never had": {
			f: providers, made: "{}", first: shared, second: "{Sharing: Additive, DefaultCapacityProviderStrategy: [{CapacityProvider: FARGATE}]}",
		},
		"a replacement takes an ignored block with the defaults that it requires": {
			f: service, edited: "DeploymentConfiguration: {DeploymentCircuitBreaker: {Enable: true, Rollback: true, ThresholdConfiguration: {Type: BOUNDED_PERCENT, Value: 9}}}",
			second: "{Cluster: other, DeploymentConfiguration: {MaximumPercent: 200}}", ignoredSecond: []string{"DeploymentConfiguration"},
		},
		"a tag that was added to ignored ones goes again": {f: service, second: "Tags: [{Key: added, Value: a}]", ignoredFirst: []string{"Tags"}},
		"a tag comes back from another spelling":          {f: azure, second: "Tags: {TEAM: checkout}"},
	} {
		t.Run(name, func(t *testing.T) {
			over := func(text string) tree.Map { return Overlay(c.f.Base, text) }
			s := story{
				Made: over(c.made), Adopted: c.made != "", Edited: over(c.edited), Repaired: c.repaired,
				First:  version{Properties: over(c.first), LetGo: c.ignoredFirst},
				Second: version{Properties: over(c.second), LetGo: append(c.ignoredSecond, c.initSecond...), InitOnly: c.initSecond != nil},
			}
			Run(t, deaf, func(h *Harness) { s.play(h, c.f) })
		})
	}
}

func TestAnAdoptionThatIgnoresTagsStillMarksItsOwner(t *testing.T) {
	f := fixtures.Service()
	f.Run(t, deaf, func(h *Harness) {
		o := abandoned(h, f, f.Base)
		template := story{Adopted: true}.template(version{Properties: f.Base, LetGo: []string{"Tags"}}, o.id)
		owner := func() string {
			_, _, seen := o.observe()
			return seen.Tags[resource.TagLogicalID]
		}
		h.Deploy(Stack(stack, nil))
		h.RollsBack(Stack(stack, h.Failing(f.Resources(template))), "told to fail")
		Equal(h, "the owner after a rollback", owner(), "")
		f.Deploy(h, stack, template)
		Equal(h, "the owner", owner(), fixtures.LogicalID)
	})
}
