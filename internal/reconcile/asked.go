package reconcile

import (
	"slices"
	"strings"

	"github.com/mooring/mooring/internal/diff"
	"github.com/mooring/mooring/internal/tree"
)

// asked is what the template changes since an earlier desired tree. It asks for nothing by dropping
// a value that it had let go of, or by spelling out a fixed value that the resource has already.
func (s situation) asked(before, wanted tree.Map) diff.Changes {
	earlier := s.wanted(before)
	changes := s.kind.Rules.Between(earlier, wanted)
	// Spelling out a default changes nothing in the template, but the resource may have another value.
	spelt := s.kind.Rules.Drift(wanted, s.seen.Properties).Where(func(change diff.Change) bool {
		_, declared := tree.Get(earlier, change.Path)
		return !declared && !s.rollingBack && s.unowned(change) && !changes.Touch(change.Path.String())
	})
	return append(changes, spelt...).Where(func(change diff.Change) bool {
		switch {
		case s.rollingBack && (within(change.Path, s.in.Spared) || s.irreversible(change)):
			return false
		case change.Removed:
			return s.rollsBackToLetGo(change.Path) || !s.wasLetGo(change.Path, change.From)
		}
		return change.From != nil || s.needed(change) || len(s.replacing(before, diff.Changes{change})) == 0
	})
}

// wasLetGo reports whether the template in force leaves all of a value to others.
func (s situation) wasLetGo(path tree.Path, value any) bool {
	block, _ := value.(tree.Map)
	return within(path, s.in.Applied.Ignored()) ||
		len(block) > 0 && !slices.ContainsFunc(tree.Keys(block), func(key string) bool { return !s.wasLetGo(path.Child(key), block[key]) })
}

// irreversible reports whether a rollback asks to take back what was changed in place, and only a replacement could.
// To leave that as drift is better than a stack that cannot roll back.
func (s situation) irreversible(change diff.Change) bool {
	in := s.in
	hadGoal := in.Goal.Request == in.Applied.Request || in.Earlier != nil && in.Goal.Request == in.Earlier.Request
	return hadGoal && len(s.replacing(in.Applied.Desired, diff.Changes{change})) > 0
}

// reclaimed are the values that have come out of InitProvider into the main properties, and have moved since creation.
func (s situation) reclaimed(wanted tree.Map) diff.Changes {
	return s.kind.Rules.Drift(wanted, s.seen.Properties).Where(func(change diff.Change) bool {
		return !s.rollingBack && s.unowned(change) && overlaps(change.Path, s.in.Applied.InitOnly)
	})
}

// displacedBy picks the live values that an update is about to write over, where something other than
// the template has set them: a scaler's count, a pipeline's revision.
func (s situation) displacedBy(changes diff.Changes) tree.Map {
	displaced, applied := tree.Map{}, s.wanted(s.in.Applied.Desired)
	if s.shares(applied) || s.shares(s.in.Goal.Desired) {
		// A read shows only the parts that are declared.
		return displaced
	}
	for _, change := range changes {
		live, _ := tree.Get(s.seen.Properties, change.Path)
		path := s.spelledAsIn(applied, change.Path)
		declared, _ := tree.Get(applied, path)
		moved := declared == nil || !s.kind.Rules.Equal(path, declared, live) || overlaps(path, s.in.Applied.Ignored())
		if moved && (!s.mayShowEarlier(path, live) || s.ownerOf(path) != "") {
			tree.Set(displaced, path, tree.CloneValue(live))
		}
	}
	return displaced
}

// spelledAsIn gives a tag's path the case that it has in desired, where the API takes both for one tag.
func (s situation) spelledAsIn(desired tree.Map, path tree.Path) tree.Path {
	tags, _ := desired["Tags"].(tree.Map)
	for key := range tags {
		if own := (tree.Path{"Tags", key}); s.kind.TagsIgnoreCase && slices.EqualFunc(own, path, strings.EqualFold) {
			return own
		}
	}
	return path
}

func (s situation) shares(desired tree.Map) bool {
	return s.kind.Parts != nil && s.kind.Parts(desired) != nil
}

// mayShowEarlier reports whether a value that was read after a write could be that of the template before last.
func (s situation) mayShowEarlier(path tree.Path, live any) bool {
	if s.in.Earlier == nil || !s.mayLagAt(path) {
		return false
	}
	earlier, declared := tree.Get(s.in.Earlier.Desired, path)
	if !declared {
		return s.kind.Rules.Equal(path, nil, live)
	}
	return s.kind.Rules.Covers(path, earlier, live)
}

// restoring is what a rollback returns to: what was live, rather than what the template said.
func (s situation) restoring(wanted tree.Map) tree.Map {
	if !s.rollingBack || !s.in.Established() {
		return wanted
	}
	wanted = tree.Clone(wanted)
	for _, undone := range append([]tree.Map{s.in.Applied.Desired}, s.in.Tried...) {
		// Where the earlier template has let go, wanted is what is live now, with whatever the update added.
		for _, change := range s.kind.Rules.Between(undone, s.in.Goal.Desired) {
			if change.Removed && s.rollsBackToLetGo(change.Path) && !within(change.Path, s.in.Spared) {
				tree.Set(wanted, change.Path, nil)
			}
		}
	}
	restored, _ := diff.Rules{}.Fill(s.in.Displaced, wanted)
	return restored
}

func (s situation) rollsBackToLetGo(path tree.Path) bool {
	return s.rollingBack && within(path, s.in.Goal.Ignored())
}
