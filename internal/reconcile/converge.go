package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/mooring/mooring/internal/diff"
	"github.com/mooring/mooring/internal/record"
	"github.com/mooring/mooring/internal/resource"
	"github.com/mooring/mooring/internal/tree"
)

// converge steps a request's incarnation towards its goal until it arrives or has to wait.
func (p *pass) converge(ctx context.Context, request *record.Request) (*wait, error) {
	for request.Answer == nil {
		s, claim, leased, err := p.survey(ctx, p.record.Incarnation(request.Target))
		if leased != nil || err != nil {
			return leased, err
		}
		s.rollingBack = request.Stack.RollingBack()
		if next, err := p.take(ctx, request, s, claim, s.decide()); next != nil || err != nil {
			return next, err
		}
	}
	return nil, nil
}

func (p *pass) take(ctx context.Context, request *record.Request, s situation, claim *record.Claim, next step) (*wait, error) {
	in := s.in
	if next.readBack {
		in.Write.Unread = false
	}
	// A clash with another stack explains a refused Create better than what was seen there does.
	if next.action != pause && next.action != replace && (next.action != refuse || !in.Established()) {
		if err := p.join(ctx, s.kind, in, claim, request); err != nil {
			return nil, err
		}
	}
	switch next.action {
	case pause:
		return &wait{reason: next.reason, atLeast: s.seen.RetryAfter}, nil
	case create:
		noteTried(in)
		if later, err := p.create(ctx, s, claim, next.wanted); later != nil || err != nil {
			return later, err
		}
		return nil, p.joinAddress(ctx, s.kind, in, request)
	case recognise:
		recognised(in)
	case adopt:
		adopted(s, next)
	case update:
		if len(in.Tried) == 0 {
			in.TriedOverFailure = s.seen.Phase == resource.Failed
		}
		noteBefore(s, next.changes)
		noteTried(in)
		return p.update(ctx, s, claim, next.wanted, next.changes)
	case recreate:
		unmake(in)
	case replace:
		return nil, p.replace(ctx, request, s, next.reason)
	case done:
		noteBefore(s, next.changes)
		return nil, p.succeed(ctx, request, s, claim)
	default:
		return nil, errors.New(next.reason)
	}
	return nil, nil
}

// noteBefore remembers what a rollback needs to know of an update that is about to write some changes, or none.
func noteBefore(s situation, changes diff.Changes) {
	in := s.in
	if !in.Established() || s.rollingBack {
		return
	}
	written := pathsOf(changes)
	if in.Write.Landed == 0 && !in.Write.Unsure {
		back := s.kind.Rules.Between(in.Goal.Desired, in.Applied.Desired)
		// A rollback removes a new block whole, with whatever else was live in it.
		blocks := back.Where(func(change diff.Change) bool { return change.Removed && overlaps(change.Path, written) })
		in.Displaced, _ = diff.Rules{}.Fill(in.Displaced, s.displacedBy(slices.Concat(changes, blocks)))
		if len(in.Tried) == 0 {
			in.Spared = pathsOf(back)
		}
	}
	in.Spared = slices.DeleteFunc(in.Spared, func(path tree.Path) bool {
		return overlaps(path, written) || overlaps(s.spelledAsIn(in.Goal.Desired, path), written)
	})
}

func pathsOf(changes diff.Changes) []tree.Path {
	paths := make([]tree.Path, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return paths
}

// noteTried remembers a goal that is about to be written, so that a rollback knows what to undo.
func noteTried(in *record.Incarnation) {
	digest := tree.Digest(in.Goal.Desired)
	if in.Established() && !slices.ContainsFunc(in.Tried, func(tried tree.Map) bool { return tree.Digest(tried) == digest }) {
		in.Tried = append(in.Tried, in.Goal.Desired)
	}
}

func recognised(in *record.Incarnation) {
	in.Since, in.Write.Unsure = time.Now(), false
	in.Write.Landed++
	in.Write.Serial++
}

// unmake forgets a resource that has gone, so that it can be made again with a token of its own.
func unmake(in *record.Incarnation) {
	in.Since, in.Seen, in.Memo, in.Start = time.Time{}, false, nil, nil
	in.Write = record.Write{Serial: in.Write.Serial + 1, Disturbed: true}
}

func adopted(s situation, next step) {
	in := s.in
	in.Since, in.Seen = s.now.Add(-s.kind.Lag), true
	if !in.Goal.Management.Policies.Own() {
		return
	}
	in.Undo = tree.Clone(s.kind.Rules.Follow(next.wanted, s.seen.Properties, pathsOf(next.changes)))
}

// succeed makes the goal the one in force, and answers.
func (p *pass) succeed(ctx context.Context, request *record.Request, s situation, claim *record.Claim) error {
	in := s.in
	if s.seen.Phase.Live() {
		in.Status.Attributes = s.seen.Attributes
	}
	answer, err := p.success(request, in.ID, in.Status.Attributes)
	if err != nil {
		return err
	}
	if err := p.publish(ctx, in, false); err != nil {
		return err
	}
	if err := p.refollow(ctx, s.kind, in, in.Applied, in.Goal); err != nil {
		return err
	}
	if s.seen.Phase != "" {
		s.noteArrival()
	}
	if in.Applied == nil || in.Applied.Request != in.Goal.Request {
		in.Earlier = in.Applied
	} else if s.rollingBack && len(in.Tried) > 0 {
		in.Earlier = &record.Goal{Desired: in.Tried[0]} // A lagging read may still show it.
	}
	in.Applied, in.Tried, in.Start, in.ReportedAs = in.Goal, nil, nil, in.ID
	in.Aim(nil)
	in.Write.Disturbed = false
	if s.rollingBack {
		in.Displaced, in.Spared = nil, nil
	}
	p.settleHold(s, claim)
	p.answer(request, answer)
	return nil
}

// noteArrival records what a successful request leaves: its status, any rollout still under way, and
// the values that LateInitialize holds.
func (s situation) noteArrival() {
	in, rules := s.in, s.kind.Rules
	var before tree.Map
	if in.Established() {
		before = in.Applied.Desired
	}
	asked := rules.Between(before, in.Goal.Desired)
	if s.seen.Phase == resource.Pending && in.Write.Landed > 0 {
		in.Write.Rolling = asked.Paths()
	} else if in.Write.Landed > 0 {
		in.Write.Rolling = nil
	}
	in.Late = s.lateValues(asked)
	still := rules.Drift(s.wanted(in.Goal.Desired), s.seen.Properties)
	in.Status.Drifts = slices.DeleteFunc(in.Status.Drifts, func(drift record.Drift) bool {
		return s.seen.Phase.Live() && !slices.Contains(still.Paths(), drift.Path)
	})
	s.noteConditions("")
}

// lateValues keeps what was saved before, except in a block that the template has just changed.
func (s situation) lateValues(asked diff.Changes) tree.Map {
	if !s.in.Goal.Management.Policies.Permit(resource.MayLateInitialize) {
		return nil
	}
	kept := tree.Clone(s.in.Late)
	for _, change := range asked {
		delete(kept, change.Path[0])
	}
	live, _ := s.kind.Rules.Fill(kept, s.seen.Properties)
	delete(live, "Tags")
	late := tree.Map{}
	spoken, _ := s.kind.Rules.Fill(s.in.Goal.Desired, s.seen.Derived)
	for _, change := range s.kind.Rules.Drift(live, nil) {
		if _, declared := tree.Get(spoken, change.Path); !declared && s.unowned(change) {
			tree.Set(late, change.Path, change.To)
		}
	}
	return late
}
