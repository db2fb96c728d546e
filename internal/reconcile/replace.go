package reconcile

import (
	"context"
	"fmt"

	"github.com/mooring/mooring/internal/diff"
	"github.com/mooring/mooring/internal/record"
	"github.com/mooring/mooring/internal/tree"
	"github.com/mooring/mooring/schemas"
)

// replace moves a request on to a new incarnation. The old one stays as it is until its Delete.
func (p *pass) replace(ctx context.Context, request *record.Request, s situation, why string) error {
	successor, err := p.successorOf(ctx, request, s, why)
	if err != nil {
		return err
	}
	s.in.Aim(nil)
	p.record.Incarnations, request.Target = append(p.record.Incarnations, successor), successor.Seed
	return nil
}

func (p *pass) successorOf(ctx context.Context, request *record.Request, s situation, why string) (*record.Incarnation, error) {
	old, goal := s.in, *s.in.Goal
	in, err := p.conceive(ctx, s.kind, request, &goal, "")
	if err != nil {
		return nil, err
	}
	if in.ID == old.ID {
		return nil, fmt.Errorf("%s needs replacing, because %s, but its replacement would have the same id; change its name too, or give it a new logical id", s.name(), why)
	}
	in.Replaces, in.Start = old.Seed, s.liveValues()
	return in, nil
}

// liveValues are what a replacement takes over: the paths that the template has let go of, and any
// capacity that the template does not change but that something else has raised or owns.
func (s situation) liveValues() tree.Map {
	if !s.seen.Phase.Live() {
		return nil
	}
	goal, rules, start := s.in.Goal, s.kind.Rules, tree.Map{}
	asked := s.asked(s.in.Applied.Desired, s.wanted(goal.Desired))
	followed := rules.Drift(s.wanted(goal.Desired), goal.Desired).Where(func(change diff.Change) bool {
		return len(s.replacing(s.in.Applied.Desired, diff.Changes{change})) == 0
	})
	for _, change := range followed {
		tree.Set(start, change.Path, change.To)
		for _, path := range s.requiredBeside(change.Path) {
			if _, declared := tree.Get(goal.Desired, path); !declared {
				live, _ := tree.Get(s.seen.Properties, path)
				tree.Set(start, path, tree.CloneValue(live))
			}
		}
	}
	for _, dotted := range s.kind.Capacity {
		live, known := tree.At[float64](s.seen.Properties, dotted)
		declared, _ := tree.At[float64](goal.Desired, dotted)
		if path := tree.ParsePath(dotted); known && !asked.Touch(dotted) && (live > declared || s.ownerOf(path) != "") {
			tree.Set(start, path, live)
		}
	}
	return s.fitting(start)
}

// requiredBeside lists what the blocks around a path cannot do without. At its default, such a value is no difference.
func (s situation) requiredBeside(path tree.Path) (required []tree.Path) {
	for depth := 1; depth < len(path); depth++ {
		if block := schemas.For(s.kind.Type).At(path[:depth]); block != nil {
			for _, name := range block.Required {
				required = append(required, path[:depth].Child(name))
			}
		}
	}
	return required
}

// fitting leaves out a live capacity that the new template rules out, such as a minimum above its maximum.
func (s situation) fitting(start tree.Map) tree.Map {
	fits := func(values tree.Map) bool {
		filled, _ := s.kind.Rules.Fill(values, s.in.Goal.Desired)
		return s.kind.Check == nil || len(s.kind.Check(filled)) == 0
	}
	for _, dotted := range s.kind.Capacity {
		fewer := tree.Clone(start)
		if tree.Set(fewer, tree.ParsePath(dotted), nil); !fits(start) && fits(fewer) {
			return fewer
		}
	}
	return start
}
