package contract

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/mooring/mooring/internal/record"
	"github.com/mooring/mooring/internal/resource"
	"github.com/mooring/mooring/internal/sandbox"
	. "github.com/mooring/mooring/internal/sandbox/sandboxtest"
	"github.com/mooring/mooring/internal/tree"
	"github.com/mooring/mooring/schemas"
	"github.com/mooring/mooring/tests/fixtures"
)

func each(t *testing.T, test func(h *Harness, f fixtures.Fixture)) {
	t.Helper()
	fixtures.Each(t, sandbox.Options{}, test)
}

func TestCreateUpdateDelete(t *testing.T) {
	each(t, func(h *Harness, f fixtures.Fixture) {
		id := f.Deploy(h, stack, f.Base)
		base := f.Read(h, id)
		Equal(h, "live resources", f.Live(h), []string{id})
		Equal(h, "ready", h.Current(stack, fixtures.LogicalID).Status.Ready.True, true)
		expectQuiet(h)

		Equal(h, "the id after an update", f.Deploy(h, stack, f.Changed), id)
		if f.Read(h, id) == base {
			h.T.Errorf("the update changed nothing: %s", base)
		}
		expectQuiet(h)

		Equal(h, "the id after changing back", f.Deploy(h, stack, f.Base), id)
		Equal(h, "the resource after changing back", f.Read(h, id), base)

		h.Delete(stack)
		Equal(h, "live resources", f.Live(h), nil)
		Equal(h, "incarnations", len(h.Record(stack, fixtures.LogicalID).Incarnations), 0)
	})
}

func TestEveryAnswerHasEveryAttribute(t *testing.T) {
	each(t, func(h *Harness, f fixtures.Fixture) {
		for _, override := range []string{"{}", "Management: {Drift: Report}"} {
			f.Deploy(h, stack, f.Base, override)
			Equal(h, "attributes", tree.Keys(h.LastAnswer(fixtures.LogicalID).Data), slices.Sorted(slices.Values(f.Kind.Attributes)))
		}
	})
}

func TestChangingOnlyManagementWritesNothing(t *testing.T) {
	each(t, func(h *Harness, f fixtures.Fixture) {
		f.Deploy(h, stack, f.Base)
		Equal(h, "writes", h.WritesDuring(func() { f.Deploy(h, stack, f.Base, "Management: {Drift: Report}") }), nil)
	})
}

func TestReplacementCreatesFirstAndDeletesLast(t *testing.T) {
	each(t, func(h *Harness, f fixtures.Fixture) {
		old := f.Deploy(h, stack, f.Base)
		h.Start(f.Stack(stack, f.Replaced))
		for range 10_000 {
			if h.LastAnswer(fixtures.LogicalID).PhysicalResourceID != old {
				break
			}
			if !slices.Contains(f.Live(h), old) {
				h.T.Fatalf("the old resource went before its replacement was reported")
			}
			time.Sleep(5 * time.Millisecond)
		}
		Equal(h, "status", h.Wait(stack).Status, "UPDATE_COMPLETE")
		id := h.Current(stack, fixtures.LogicalID).ID
		Equal(h, "the id changed", id != old, true)
		Equal(h, "live resources", f.Live(h), []string{id})
		expectQuiet(h)
	})
}

func TestRollbackRestoresWhatWasThere(t *testing.T) {
	each(t, func(h *Harness, f fixtures.Fixture) {
		id := f.Deploy(h, stack, f.Base)
		base := f.Read(h, id)
		for _, next := range []tree.Map{f.Changed, f.Replaced} {
			h.RollsBack(Stack(stack, h.Failing(f.Resources(next))), "told to fail")
			Equal(h, "live resources", f.Live(h), []string{id})
			Equal(h, "the resource", f.Read(h, id), base)
			expectQuiet(h)
		}
	})
}

func TestRollbackOfACreateLeavesNothing(t *testing.T) {
	each(t, func(h *Harness, f fixtures.Fixture) {
		h.RollsBack(Stack(stack, h.Failing(f.Resources(f.Base))), "told to fail")
		Equal(h, "live resources", f.Live(h), nil)
	})
}

func TestBadPropertyFailsByNameAndTouchesNothing(t *testing.T) {
	each(t, func(h *Harness, f fixtures.Fixture) {
		const bad = "{Colour: blue, Management: {Drift: Sometimes}}"
		Equal(h, "writes of a create", h.WritesDuring(func() { h.RollsBack(f.Stack("first", f.Base, bad), "Colour", "Management.Drift") }), nil)
		f.Deploy(h, stack, f.Base)
		Equal(h, "writes of an update", h.WritesDuring(func() { h.RollsBack(f.Stack(stack, f.Changed, bad), "Colour", "Management.Drift") }), nil)
	})
}

func TestThereIsRoomFor48Tags(t *testing.T) {
	each(t, func(h *Harness, f fixtures.Fixture) {
		if !f.Kind.Tagged {
			return
		}
		tagged := func(count int) tree.Map {
			object, list := tree.Map{}, []any{}
			for i := range count {
				object[strconv.Itoa(i)], list = "a", append(list, tree.Map{"Key": strconv.Itoa(i), "Value": "a"})
			}
			if schemas.For(f.Kind.Type).Properties["Tags"].Items == nil {
				return With(f.Base, tree.Map{"Tags": object})
			}
			return With(f.Base, tree.Map{"Tags": list})
		}
		Equal(h, "writes", h.WritesDuring(func() { h.RollsBack(f.Stack("first", tagged(49)), "Tags: has 49 tags") }), nil)
		f.Deploy(h, stack, tagged(48))
	})
}

func TestDriftIsRepaired(t *testing.T) {
	for name, events := range map[string]bool{"from its event": true, "by the sweep when events are lost": false} {
		t.Run(name, func(t *testing.T) {
			each(t, func(h *Harness, f fixtures.Fixture) {
				id := f.Deploy(h, stack, f.Base)
				base := f.Read(h, id)
				h.Pass(time.Minute)
				h.DropEvents(!events)
				f.Drift(h, id)
				if f.Read(h, id) == base {
					h.T.Fatalf("the fixture made no drift")
				}
				author := "arn:aws:iam::123456789012:user/operator"
				if h.Pass(time.Minute); !events || f.Unheard {
					author = ""
					h.Sync()
				}
				Equal(h, "the resource", f.Read(h, id), base)
				history := h.History(stack)
				if len(history) == 0 {
					h.T.Fatalf("there is no history")
				}
				last := history[len(history)-1]
				Equal(h, "outcome", last.Outcome, record.Repaired)
				Equal(h, "path and author", []string{last.Drifts[0].Path, last.Drifts[0].Cause.Who}, []string{f.DriftPath, author})
				expectQuiet(h)
			})
		})
	}
}

func TestDeletionFromOutsideIsReportedAndNotUndone(t *testing.T) {
	each(t, func(h *Harness, f fixtures.Fixture) {
		id := f.Deploy(h, stack, f.Base)
		h.Pass(time.Minute)
		h.DropEvents(true)
		f.Destroy(h, id)
		Equal(h, "writes", h.WritesDuring(h.Sync), nil)
		drifts := h.Current(stack, fixtures.LogicalID).Status.Drifts
		if len(drifts) != 1 || drifts[0].Path != record.Whole || drifts[0].Held == "" {
			h.T.Errorf("the drift is %+v", drifts)
		}
		h.Delete(stack)
	})
}

func TestUpdateBringsBackWhatWasDeleted(t *testing.T) {
	each(t, func(h *Harness, f fixtures.Fixture) {
		old := f.Deploy(h, stack, f.Base)
		h.Pass(time.Minute)
		h.DropEvents(true)
		f.Destroy(h, old)
		f.Prepare(h, f.Changed)
		id := f.Deploy(h, stack, f.Changed)
		Equal(h, "it kept its id", id == old, f.Kind.KeepsID)
		Equal(h, "live resources", f.Live(h), []string{id})
		expectQuiet(h)
	})
}

func TestAdoptionChangesNothingButTags(t *testing.T) {
	each(t, func(h *Harness, f fixtures.Fixture) {
		name := f.Existing(h, map[string]string{resource.TagAdoptable: stack})
		id := f.Live(h)[0]
		before := f.Read(h, id)
		Equal(h, "id", f.Deploy(h, stack, f.Base, "Management: {ExternalName: '"+name+"'}"), id)
		Equal(h, "the resource", f.Read(h, id), before)
		expectQuiet(h)
		h.Delete(stack)
		Equal(h, "live resources", f.Live(h), []string{id})
	})
}

func TestStackTagsReachTheResource(t *testing.T) {
	each(t, func(h *Harness, f fixtures.Fixture) {
		if !f.Kind.Tagged {
			return
		}
		deploy := func(tags map[string]string) map[string]string {
			d := f.Stack(stack, f.Base)
			d.Tags = tags
			h.Deploy(d)
			h.Pass(time.Minute)
			expectQuiet(h)
			return observe(h, f).Tags
		}
		tags := deploy(map[string]string{"cost-centre": "7", "stage": "test"})
		Equal(h, "tags", []string{tags["cost-centre"], tags["stage"], tags[resource.TagLogicalID]}, []string{"7", "test", fixtures.LogicalID})
		// CloudFormation sends no request for this.
		tags = deploy(map[string]string{"cost-centre": "8"})
		Equal(h, "tags", []string{tags["cost-centre"], tags["stage"]}, []string{"8", ""})
	})
}
