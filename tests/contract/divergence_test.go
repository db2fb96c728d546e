package contract

import (
	"cmp"
	"flag"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/mooring/mooring/internal/diff"
	"github.com/mooring/mooring/internal/reconcile"
	"github.com/mooring/mooring/internal/resource"
	"github.com/mooring/mooring/internal/sandbox"
	. "github.com/mooring/mooring/internal/sandbox/sandboxtest"
	"github.com/mooring/mooring/internal/settings"
	"github.com/mooring/mooring/internal/tree"
	"github.com/mooring/mooring/schemas"
	"github.com/mooring/mooring/tests/fixtures"
)

func TestAResourceThatDiffersFromItsTemplateLosesNothing(t *testing.T) {
	// A story takes several deployments, so fewer are told unless -rapid.checks asks for more.
	if checks := flag.Lookup("rapid.checks"); checks.Value.String() == checks.DefValue {
		if err := checks.Value.Set("30"); err != nil {
			t.Fatal(err)
		}
		defer func() { _ = checks.Value.Set(checks.DefValue) }() // It took that value before.
	}
	for _, f := range fixtures.All() {
		t.Run(f.Name, func(t *testing.T) {
			rapid.Check(t, func(t *rapid.T) {
				s := stories(f).Draw(t, "story")
				rapid.SyncTest(t, func(t *rapid.T) { Within(t, deaf, func(h *Harness) { s.play(h, f) }) })
			})
		})
	}
}

func (s story) play(h *Harness, f fixtures.Fixture) {
	for _, properties := range []tree.Map{s.Made, s.First.Properties, s.Second.Properties, s.Edited} {
		f.Prepare(h, properties)
	}
	var o outsider
	if s.Adopted {
		o = abandoned(h, f, s.Made)
		h.Deploy(Stack(stack, nil))
		if !o.deploy("adoption", s, version{}, s.First) {
			return
		}
	} else {
		o = outsider{h, f, f.Deploy(h, stack, s.template(s.First, ""))}
	}
	h.Pass(10 * time.Minute)
	// A repair that the API refused is tried again, which would blur what a deployment does.
	if o.drift(s); len(h.Current(stack, fixtures.LogicalID).Bars) == 0 && tree.JSON(s.template(s.First, "")) != tree.JSON(s.template(s.Second, "")) {
		o.deploy("update", s, s.First, s.Second)
	}
}

// declared is a template's properties as the loop has them, without those that it leaves to others.
func (o outsider) declared(v version) tree.Map {
	if v.Properties == nil {
		return nil
	}
	declaration, _ := o.f.Kind.Read(tree.Clone(v.Properties))
	driver, r, _ := o.observe()
	r.Desired = declaration.Properties
	prepared, err := driver.Prepare(o.Context(), r)
	o.Check(err)
	for _, key := range v.LetGo {
		delete(prepared.Desired, key)
	}
	return o.withPlainTags(prepared.Desired)
}

// drift edits the resource, and then lets a sync deal with that.
func (o outsider) drift(s story) {
	if err := o.edit(o.declared(version{Properties: s.Edited})); err != nil {
		o.T.Logf("the edit was refused: %v", err)
	}
	before := o.read()
	o.Sync()
	o.Pass(10 * time.Minute)
	var free []tree.Path
	if s.Repaired {
		free = o.reach(before, nil, o.declared(s.First))
	}
	o.expectKept("repair", before, free)
	o.expectNoWrite("repair")
}

// deploy goes from one template to another: in a stack operation that fails, in its retry, and in one that need not fail.
func (o outsider) deploy(what string, s story, from, to version) (succeeded bool) {
	template, before := s.template(to, o.id), o.read()
	earlier, later, written := o.declared(from), o.declared(to), o.declared(version{Properties: from.Properties})
	free := o.beyondRollback(before, written, later)
	for _, failed := range []string{"failed " + what, "retried " + what} {
		if outcome := o.Try(Stack(stack, o.Failing(o.f.Resources(template)))); outcome.Status != "UPDATE_ROLLBACK_COMPLETE" {
			o.T.Fatalf("%s: the stack is %s\n%s", failed, outcome.Status, outcome.Reasons())
		}
		o.Pass(time.Minute)
		o.expectKept(failed, before, free)
		o.expectNoWrite(failed)
		free = append(free, o.likeALaggingRead(before, earlier, later)...)
	}

	o.Pass(10 * time.Minute)
	before = o.read()
	plan := o.plan(template)
	var reasons string
	writes := o.WritesDuring(func() { reasons = o.Try(o.f.Stack(stack, template)).Reasons() })
	o.Pass(time.Minute)
	switch {
	case plan.Effect == reconcile.Refused && (reasons == "" || len(writes) > 0):
		o.T.Errorf("%s: the plan was a refusal, but it wrote %v: %s", what, writes, plan.Reason)
	case plan.Effect != reconcile.Refused && reasons != "" && len(writes) == 0:
		o.T.Errorf("%s: the plan was %s, but it was refused: %s", what, plan.Effect, reasons)
	case reasons != "":
		o.expectKept("refused "+what, before, o.beyondRollback(before, written, later))
	case (plan.Effect == reconcile.Replaced) != (o.Current(stack, fixtures.LogicalID).ID != o.id), plan.Effect == reconcile.Unchanged && len(writes) > 0:
		o.T.Errorf("%s: the plan was %s, but it wrote %v", what, plan.Effect, writes)
	case plan.Effect != reconcile.Replaced:
		o.expectKept(what, before, o.reach(before, earlier, later))
		o.expectLive(what, written, later)
	}
	// What is no longer let go is drift now.
	if !slices.Equal(s.First.LetGo, to.LetGo) {
		o.Sync()
	}
	o.expectNoWrite(what)
	return reasons == ""
}

// reach lists the paths that going from one template to another may change.
func (o outsider) reach(live, earlier, later tree.Map) (paths []tree.Path) {
	rules := o.f.Kind.Rules
	for _, path := range slices.Concat(leavesOf(earlier), leavesOf(later)) {
		was, _ := tree.Get(earlier, path)
		is, _ := tree.Get(later, path)
		if tree.JSON(was) == tree.JSON(is) {
			continue
		}
		paths = append(paths, path)
		for cause, effects := range o.f.Entails {
			if path.Within(cause) && (is == nil || rules.Needed(live, diff.Change{Path: path, From: was, To: is})) {
				paths = append(paths, parsePaths(effects)...)
			}
		}
		// A block cannot stay without a property that it requires.
		if block := path[:len(path)-1]; is == nil && len(block) > 0 && o.requires(path) {
			paths = append(paths, block)
		}
	}
	return paths
}

func (o outsider) requires(path tree.Path) bool {
	schema := schemas.For(o.f.Kind.Type)
	for _, key := range path[:len(path)-1] {
		if schema = schema.Properties[key]; schema == nil {
			return false
		}
	}
	return schema.Requires(path[len(path)-1]) && path.Within(o.f.Kind.Rules.Omittable...)
}

// beyondRollback lists the paths that a rollback need not bring back to what was live.
func (o outsider) beyondRollback(live, earlier, later tree.Map) (paths []tree.Path) {
	const controller = "DeploymentController"
	deployer := func(properties tree.Map) string { return cmp.Or(tree.Text(properties, controller+".Type"), "ECS") }
	switch {
	case deployer(later) != deployer(live) && (earlier[controller] != nil || later[controller] != nil):
		paths = parsePaths(o.f.Entails[controller])
	case deployer(live) != "ECS":
		paths = append(parsePaths(o.f.Entails["DeploymentConfiguration.Strategy"]), tree.Path{"DeploymentConfiguration", "EarlySuccessCriteria"})
	}
	if placed := []any{later["LaunchType"], later["CapacityProviderStrategy"]}; !strings.Contains(tree.JSON(placed), "FARGATE") && tree.JSON(placed) != "[null,null]" {
		paths = append(paths, tree.Path{"PlatformVersion"})
	}
	if namespace := "ServiceConnectConfiguration.Namespace"; earlier == nil && tree.Has(later, namespace) && !strings.HasPrefix(tree.Text(later, namespace), "arn:") {
		paths = append(paths, tree.ParsePath(namespace))
	}
	// What was declared and missing goes back to the template, and so does a share of a cluster.
	for _, change := range o.f.Kind.Rules.Drift(earlier, live) {
		if change.From == nil || earlier["Sharing"] == "Additive" && lacksShare(change) {
			paths = append(paths, o.reach(live, nil, pick(earlier, change.Path))...)
		}
	}
	return paths
}

// likeALaggingRead lists the drifts that agree with the template that has just been rolled back. A retry's rollback takes the earlier template's word there.
func (o outsider) likeALaggingRead(live, earlier, later tree.Map) (paths []tree.Path) {
	rules := o.f.Kind.Rules
	for _, change := range rules.Drift(earlier, live) {
		undone, _ := tree.Get(later, change.Path)
		if rules.Equal(change.Path, undone, change.From) || undone != nil && rules.Covers(change.Path, undone, change.From) {
			paths = append(paths, change.Path)
		}
	}
	return paths
}

// lacksShare tells a list that lacks some of a share's items from one that only has other people's too.
func lacksShare(change diff.Change) bool {
	live, _ := change.From.([]any)
	own, _ := change.To.([]any)
	return slices.ContainsFunc(own, func(item any) bool {
		name, isProvider := item.(string)
		return !isProvider || !slices.Contains(live, any(name))
	})
}

func pick(properties tree.Map, path tree.Path) tree.Map {
	picked := tree.Map{}
	value, _ := tree.Get(properties, path)
	tree.Set(picked, path, value)
	return picked
}

func parsePaths(dotted []string) (paths []tree.Path) {
	for _, text := range dotted {
		paths = append(paths, tree.ParsePath(text))
	}
	return paths
}

func (o outsider) plan(template tree.Map) reconcile.Plan {
	loop := o.Ports(settings.AdminFunction).Loop()
	described, err := loop.Stacks.Describe(o.Context(), stack)
	o.Check(err)
	owner := resource.Owner{StackID: described.ID, LogicalID: fixtures.LogicalID}
	plan, err := loop.Plan(o.Context(), owner, described, o.f.Kind.Type, With(template, tree.Map{"ServiceToken": "token"}))
	o.Check(err)
	return plan
}

func leavesOf(properties tree.Map) []tree.Path {
	return slices.DeleteFunc(pathsIn(nil, properties), func(path tree.Path) bool {
		value, _ := tree.Get(properties, path)
		_, isObject := value.(tree.Map)
		return isObject
	})
}

// expectKept fails for each live value that has changed, outside the paths that were free to.
func (o outsider) expectKept(what string, before tree.Map, free []tree.Path) {
	rules, after := o.f.Kind.Rules, o.read()
	var reported []string
	for _, path := range slices.Concat(leavesOf(before), leavesOf(after)) {
		was, _ := tree.Get(before, path)
		is, _ := tree.Get(after, path)
		isFree := slices.ContainsFunc(free, func(other tree.Path) bool { return path.Within(other.String()) })
		if !isFree && (was != nil || !o.unclearable(after, path)) && !rules.Equal(path, was, is) && !slices.Contains(reported, path.String()) {
			reported = append(reported, path.String())
			o.T.Errorf("%s: %s went from %s to %s", what, path, tree.JSON(was), tree.JSON(is))
		}
	}
}

// unclearable reports whether the API has no way to take a live value away.
func (o outsider) unclearable(live tree.Map, path tree.Path) bool {
	without := tree.Clone(live)
	tree.Set(without, path, nil)
	return slices.ContainsFunc(o.f.Kind.Rules.Between(live, without), func(change diff.Change) bool { return change.Unclearable })
}

// expectLive fails for each value that the later template brings, and that is not live.
func (o outsider) expectLive(what string, earlier, later tree.Map) {
	rules, seen := o.f.Kind.Rules, observe(o.Harness, o.f)
	applied := o.Current(stack, fixtures.LogicalID).Applied.Desired
	for _, change := range rules.Drift(applied, seen.Properties).Where(func(change diff.Change) bool { return seen.Owners[change.Path[0]] == "" }) {
		was, _ := tree.Get(earlier, change.Path)
		if is, _ := tree.Get(later, change.Path); is != nil && (was == nil || !rules.Equal(change.Path, was, is)) {
			o.T.Errorf("%s: %s is %s, and not %s", what, change.Path, tree.JSON(change.From), tree.JSON(change.To))
		}
	}
}

func (o outsider) expectNoWrite(what string) {
	if writes := o.WritesDuring(o.Sync); len(writes) > 0 && len(o.Current(stack, fixtures.LogicalID).Bars) == 0 {
		o.T.Errorf("%s: a later sync wrote %v", what, writes)
	}
}

// deaf lets a test see an edit before a repair does.
var deaf = func() (options sandbox.Options) {
	options.World.DropEvents = true
	return options
}()
