package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mooring/mooring/internal/record"
	"github.com/mooring/mooring/internal/resource"
	"github.com/mooring/mooring/internal/stacks"
)

// stackLag is how long a stack may look idle although it has sent a request.
const stackLag = 15 * time.Second

var errSuperseded = errors.New("a newer request for this resource has taken over")

// serve admits the requests that have arrived, then works on them in order.
func (p *pass) serve(ctx context.Context) (next *wait, err error) {
	for _, request := range p.record.Open() {
		switch {
		case request.Answer != nil:
		case !time.Now().Before(request.Deadline):
			p.fail(request, timedOut(p.record))
		case request.Stack == nil:
			unadmitted, err := p.attemptFor(request, func() (*wait, error) { return nil, p.admit(ctx, request) })
			if err != nil {
				return nil, err
			}
			next = soonest(next, unadmitted)
		}
	}
	for _, request := range p.record.Open() {
		if request.Stack == nil {
			continue
		}
		unfinished, err := p.attemptFor(request, func() (*wait, error) { return p.advance(ctx, request) })
		if unfinished != nil || err != nil {
			return soonest(unfinished, next), err
		}
	}
	return next, nil
}

// attemptFor fails the request if its work does. Only the table's errors are returned.
func (p *pass) attemptFor(request *record.Request, work func() (*wait, error)) (*wait, error) {
	next, err := p.attempt(work)
	if err != nil && !halts(err) {
		p.fail(request, p.explain(err))
		return nil, nil
	}
	return next, err
}

// admit lets a request act only if it is the newest, and its stack is really doing what it says.
func (p *pass) admit(ctx context.Context, request *record.Request) error {
	for _, other := range p.record.Requests {
		if request.Action != record.Delete && other.Stack != nil && other.Issued.After(request.Issued) {
			return errSuperseded
		}
	}
	stack, err := p.Stacks.Describe(ctx, p.record.Owner.StackID)
	if err != nil {
		return err
	}
	if !sends(stack, request.Action) {
		return resource.RetryFor(stackLag, fmt.Errorf("the stack is %s, in which state CloudFormation sends no %s", stack.Status, request.Action))
	}
	// A request's date is cut down to its second.
	if request.Action != record.Delete && stack.Advancing() && !request.Issued.Add(time.Second).After(stack.Operation) {
		return errors.New("the request is from an earlier operation of the stack")
	}
	if doubtful, err := p.mayHaveTurnedBack(ctx, stack, request); err != nil {
		return err
	} else if doubtful {
		return resource.RetryFor(resource.UntilDeadline, errors.New("the stack does not show yet whether it is rolling back"))
	}
	request.Stack = &stack
	p.supersede(request)
	return nil
}

// supersede fails the open requests that are older than an admitted one. One that arrived after it
// may have been admitted before it.
func (p *pass) supersede(request *record.Request) {
	open := p.record.Open()
	for i, other := range open {
		older := other.Action != record.Delete && other.Issued.Before(request.Issued)
		if arrivedFirst := i < slices.Index(open, request); arrivedFirst {
			bothDelete := other.Action == record.Delete && request.Action == record.Delete
			older = !bothDelete && !other.Issued.After(request.Issued)
		}
		if older {
			p.fail(other, errSuperseded.Error())
		}
	}
}

// mayHaveTurnedBack reports whether a stack that seems to be advancing has sent what looks like a
// rollback: a Delete, or a second request in one operation. The read can then be a stale one, and is
// believed only after a wait, and if the stack's events agree.
func (p *pass) mayHaveTurnedBack(ctx context.Context, stack stacks.Stack, request *record.Request) (bool, error) {
	second := slices.ContainsFunc(p.record.Requests, func(other *record.Request) bool {
		return other.Stack != nil && other.Action != record.Delete && other.Stack.Operation.Equal(stack.Operation)
	})
	switch {
	case !stack.Advancing(), !second && request.Action != record.Delete:
		return false, nil
	case p.waited() < stackLag:
		return true, nil
	}
	return p.Stacks.MovedOn(ctx, stack)
}

func sends(stack stacks.Stack, action record.Action) bool {
	switch action {
	case record.Create:
		return stack.Advancing()
	case record.Update:
		return stack.Advancing() || stack.RollingBack()
	}
	return stack.Busy()
}

// advance takes an admitted request as far as it can go.
func (p *pass) advance(ctx context.Context, request *record.Request) (*wait, error) {
	if kind, _ := p.Kind(request.Type); kind != nil && kind.Lookup != nil && request.Action != record.Delete {
		if err := p.lookUp(ctx, kind, request); err != nil {
			return nil, p.unlessRollingBack(request, err)
		}
		return nil, nil
	}
	if !request.Begun {
		if err := p.begin(ctx, request); err != nil || request.Answer != nil {
			return nil, err
		}
		request.Begun, request.Properties, request.OldProperties = true, nil, nil
	}
	// What is leaving goes first: it may hold a name that is needed, or need a role that the stack is about to delete.
	next, err := p.clear(ctx, request.Action == record.Delete)
	if next != nil || halts(err) || err != nil && request.Action == record.Delete {
		return next, err
	}
	if request.Action != record.Delete {
		return p.converge(ctx, request)
	}
	if err := p.publish(ctx, p.record.Current(), false); err != nil {
		return nil, err
	}
	p.answer(request, &record.Answer{Success: true, PhysicalID: request.PhysicalID})
	return nil, nil
}

func (p *pass) lookUp(ctx context.Context, kind *resource.Kind, request *record.Request) error {
	declaration, faults := kind.Read(request.Properties)
	if len(faults) > 0 {
		return faults
	}
	scope, err := p.scopeOf(declaration.Management)
	if err != nil {
		return err
	}
	session, err := p.Sessions.Open(scope)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var pinned string
	if request.Stack.RollingBack() {
		pinned = request.PhysicalID
	}
	id, attributes, err := kind.Lookup(ctx, session, declaration.Properties, pinned)
	if err != nil {
		return err
	}
	answer, err := p.success(request, id, attributes)
	if err == nil {
		p.answer(request, answer)
	}
	return err
}

func timedOut(r *record.Record) string {
	if r.Waiting.For == "" {
		return "ServiceTimeout ran out before Mooring could work on the request"
	}
	return "ServiceTimeout ran out while waiting: " + r.Waiting.For
}
