// Package cloudformation simulates AWS CloudFormation: stacks, their rollbacks, and the custom-resource protocol.
//
// A custom resource whose token has a handler is sent real requests. A native type that has a [Provider] is really
// created. Everything else gets placeholder ids and attributes.
package cloudformation

import (
	"cmp"
	"maps"
	"time"

	"github.com/mooring/mooring/internal/sandbox/world"
)

// Options shape the service. The zero value works.
type Options struct {
	// Pace is the time between the steps of a stack operation: 10 ms by default.
	Pace time.Duration
	// PlaceholderParameters makes up a value for a parameter that has none, where CloudFormation would refuse.
	PlaceholderParameters bool
	Quirks                Quirks
}

// Quirks switch behaviour that AWS does not document. The zero value is what CloudFormation is believed to do.
type Quirks struct {
	// NoDeleteAfterUnansweredCreate sends nothing, rather than a Delete with a made-up id.
	NoDeleteAfterUnansweredCreate bool
	// UpdateAfterReplacementRollback tells the old resource, by an Update with swapped properties, that it is current again.
	UpdateAfterReplacementRollback bool
	// CancelWaitsForAnswers keeps a rollback from starting while a request is unanswered.
	CancelWaitsForAnswers bool
	// RetryFailedDelete tries a Delete three times outside an update's cleanup too.
	RetryFailedDelete bool
	// DeleteBeforeCreate removes the resources that an update drops first, rather than in its cleanup.
	DeleteBeforeCreate bool
	// DeleteRetained sends a Delete in spite of a Retain policy.
	DeleteRetained bool
	// HideServiceTimeout leaves ServiceTimeout out of a request's properties.
	HideServiceTimeout bool
	// ResendAfter sends a request a second time if it is unanswered for this long.
	ResendAfter time.Duration
}

// CloudFormation is the service, in every account and region.
type CloudFormation struct {
	world     *world.World
	options   Options
	regions   world.Regional[region]
	providers map[string]Provider
	handlers  map[string]func(payload []byte)
	scripts   map[scriptKey]Script
	// pending holds the unanswered requests, by request id.
	pending    map[string]*exchange
	signingKey []byte
	requests   *world.Log[Request]
	answers    *world.Log[Answer]
}

// region is what one account holds in one region.
type region struct {
	*CloudFormation
	world.Scope
	// stacks are in the order of their creation, and include the deleted ones.
	stacks []*stack
	// named finds a stack by its id, and one that is not deleted by its name too.
	named   map[string]*stack
	exports map[string]export
}

// New adds CloudFormation and its response bucket to a world, with providers for ECS's native types.
func New(w *world.World, options Options) *CloudFormation {
	options.Pace = cmp.Or(options.Pace, 10*time.Millisecond)
	c := &CloudFormation{
		world: w, options: options, providers: ecsProviders(),
		handlers: map[string]func([]byte){}, scripts: map[scriptKey]Script{}, pending: map[string]*exchange{},
		signingKey: []byte(w.Hex(32)), requests: world.NewLog[Request](w), answers: world.NewLog[Answer](w),
	}
	maps.Copy(c.providers, serviceProviders())
	r := world.NewRegional(func(scope world.Scope) *region {
		return &region{CloudFormation: c, Scope: scope, named: map[string]*stack{}, exports: map[string]export{}}
	})
	c.regions = r
	w.Register(world.Service{
		Name: "cloudformation", Protocol: world.Query, Throttled: world.Errorf("Throttling", "Rate exceeded"),
		Operations: map[string]world.Operation{
			"CreateStack":            world.Write(world.Scoped(r, (*region).createStack)),
			"UpdateStack":            world.Write(world.Scoped(r, (*region).updateStack)),
			"DeleteStack":            world.Write(world.Scoped(r, (*region).deleteStack)),
			"CancelUpdateStack":      world.Write(world.Scoped(r, (*region).cancelUpdateStack)),
			"ContinueUpdateRollback": world.Write(world.Scoped(r, (*region).continueUpdateRollback)),
			"DescribeStacks":         world.Read(world.Scoped(r, (*region).describeStacks)),
			"ListStacks":             world.Read(world.Scoped(r, (*region).listStacks)),
			"DescribeStackEvents":    world.Read(world.Scoped(r, (*region).describeStackEvents)),
			"DescribeStackResource":  world.Read(world.Scoped(r, (*region).describeStackResource)),
			"DescribeStackResources": world.Read(world.Scoped(r, (*region).describeStackResources)),
			"ListStackResources":     world.Read(world.Scoped(r, (*region).listStackResources)),
			"GetTemplate":            world.Read(world.Scoped(r, (*region).getTemplate)),
			"GetTemplateSummary":     world.Read(world.Scoped(r, (*region).summarize)),
			"ValidateTemplate":       world.Read(world.Scoped(r, (*region).summarize)),
			"CreateChangeSet":        world.Write(world.Scoped(r, (*region).createChangeSet)),
			"DescribeChangeSet":      world.Read(world.Scoped(r, (*region).describeChangeSet)),
			"ExecuteChangeSet":       world.Write(world.Scoped(r, (*region).executeChangeSet)),
			"DeleteChangeSet":        world.Write(world.Scoped(r, (*region).deleteChangeSet)),
			"ListExports":            world.Read(world.Scoped(r, (*region).listExports)),
		},
	})
	c.serveBucket()
	return c
}

// Handle delivers the requests of the custom resources that have this ServiceToken. Like an asynchronous
// invocation, deliver runs in a goroutine of its own, and answers through the request's ResponseURL.
func (c *CloudFormation) Handle(serviceToken string, deliver func(payload []byte)) {
	c.world.Locked(func() { c.handlers[serviceToken] = deliver })
}

// Provide makes a native type real.
func (c *CloudFormation) Provide(resourceType string, provider Provider) {
	c.world.Locked(func() { c.providers[resourceType] = provider })
}

// SetExport presets an export, as if a stack that the sandbox does not hold had made it.
func (c *CloudFormation) SetExport(scope world.Scope, name, value string) {
	c.world.Locked(func() { c.regions.In(scope).exports[name] = export{Name: name, Value: value} })
}

// Busy reports whether a stack, given by name or id, is in mid-operation.
func (c *CloudFormation) Busy(scope world.Scope, stack string) (busy bool) {
	c.world.Locked(func() {
		s := c.regions.In(scope).named[stack]
		busy = s != nil && s.busy()
	})
	return busy
}

// Requests returns the latest requests sent to custom resources, oldest first.
func (c *CloudFormation) Requests() []Request { return c.requests.All() }

// Answers returns the latest answers that the response bucket took, oldest first.
func (c *CloudFormation) Answers() []Answer { return c.answers.All() }

// Action is what is asked of a resource. Its values are those of a request's RequestType.
type Action string

// The actions.
const (
	Create Action = "Create"
	Update Action = "Update"
	Delete Action = "Delete"
)

// Script is how a native or placeholder resource behaves. With the zero value it behaves as usual.
type Script struct {
	// Takes passes before the action.
	Takes time.Duration
	// Fails is the reason with which the action then fails, without having done anything.
	Fails string
	// Once limits the script to the next time, so that an update can fail and its rollback succeed.
	Once bool
}

type scriptKey struct {
	logicalID string
	action    Action
}

// Script sets how an action goes for the native resources, in any stack, that have this logical id.
func (c *CloudFormation) Script(logicalID string, action Action, script Script) {
	c.world.Locked(func() { c.scripts[scriptKey{logicalID, action}] = script })
}

func invalid(format string, args ...any) error {
	return world.Errorf("ValidationError", format, args...)
}
