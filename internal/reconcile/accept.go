package reconcile

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/mooring/mooring/events"
	"github.com/mooring/mooring/internal/queue"
	"github.com/mooring/mooring/internal/record"
	"github.com/mooring/mooring/internal/resource"
)

// lastWord is the time kept back from the function's own deadline for an answer that cannot be saved.
const lastWord = 7 * time.Second

// Accept takes a request from CloudFormation and works on it at once, so that a quick resource is
// answered in one invocation. It returns an error only when delivering the request again might help.
func (l *Loop) Accept(ctx context.Context, owner resource.Owner, request record.Request) error {
	if err := l.checkOrigin(owner, request); err != nil {
		return l.refuse(ctx, owner, request, err.Error())
	}
	kind, _ := l.Kind(request.Type)
	v := &visit{look: queue.Look{Owner: owner}, unsaved: kind != nil && kind.Lookup != nil}

	workCtx, cancel := context.WithTimeout(ctx, queue.FunctionTimeout-lastWord)
	defer cancel()
	var own *record.Request
	var stored bool
	err := l.revisit(workCtx, v, func(p *pass) error {
		stored = p.record.Request(request.ID) != nil
		own = p.receive(request)
		return p.run(workCtx)
	})
	if !stored && transient(err) && (own == nil || !own.Closed()) {
		// It keeps losing the race for a shared claim, or the table is struggling. Saved by itself, it can wait its turn.
		err = l.handOver(workCtx, v, request, resource.Explain(err))
	}
	if err == nil || own != nil && own.Closed() {
		return nil
	}
	l.Log.Error("request interrupted", "stack", owner.StackName(), "resource", owner.LogicalID, "cause", resource.Explain(err))
	if stored && l.Queue.Send(ctx, queue.Requests, queue.Message{Look: &v.look, Tries: 1}.After(time.Second)) == nil {
		return nil
	}
	return l.Abort(ctx, owner, request, "Mooring could not record its work: "+resource.Explain(err))
}

// handOver saves a request, and leaves all of its work to the worker.
func (l *Loop) handOver(ctx context.Context, v *visit, request record.Request, why string) error {
	return l.revisit(ctx, v, func(p *pass) error {
		p.receive(request)
		return p.finish(ctx, &wait{reason: why, retry: true})
	})
}

// Rescue deals with a request on which the provider kept dying. A Delete is left to the worker, because
// CloudFormation abandons a resource that it fails to delete in a cleanup. Any other is failed.
func (l *Loop) Rescue(ctx context.Context, owner resource.Owner, request record.Request, reason string) error {
	if request.Action == record.Delete && l.checkOrigin(owner, request) == nil {
		saveCtx, cancel := context.WithTimeout(ctx, lastWord)
		defer cancel()
		if l.handOver(saveCtx, &visit{look: queue.Look{Owner: owner}, retried: true}, request, reason) == nil {
			return nil
		}
	}
	return l.Abort(ctx, owner, request, reason)
}

// receive adds a request to the record. A duplicate is the same request, and gets the same answer.
func (p *pass) receive(request record.Request) *record.Request {
	if known := p.record.Request(request.ID); known != nil {
		known.ResponseURL = request.ResponseURL
		return known
	}
	if len(p.record.Incarnations) > 0 {
		request.OldProperties = nil
	}
	p.record.Requests = append(p.record.Requests, &request)
	p.record.Waiting = record.Waiting{}
	return &request
}

// checkOrigin refuses a request that is not from this account and region's CloudFormation.
func (l *Loop) checkOrigin(owner resource.Owner, request record.Request) error {
	home := fmt.Sprintf("arn:%s:cloudformation:%s:%s:stack/", l.Settings.Partition, l.Settings.Region, l.Settings.Account)
	if !strings.HasPrefix(owner.StackID, home) || owner.StackName() == "" {
		return fmt.Errorf("this install of Mooring serves only stacks in account %s and region %s", l.Settings.Account, l.Settings.Region)
	}
	return l.Replies.Check(request.ResponseURL)
}

// Abort fails a request that the provider could not see through, unless it has an answer already.
func (l *Loop) Abort(ctx context.Context, owner resource.Owner, request record.Request, reason string) error {
	if err := l.checkOrigin(owner, request); err != nil {
		return l.refuse(ctx, owner, request, err.Error())
	}
	return l.abort(ctx, owner, reason, func(p *pass) []*record.Request { return []*record.Request{p.receive(request)} }, &request)
}

// abort fails the picked requests and leaves any tidying to a later look. If that cannot be saved,
// the request that is at hand is answered all the same.
func (l *Loop) abort(ctx context.Context, owner resource.Owner, reason string, pick func(*pass) []*record.Request, atHand *record.Request) error {
	saveCtx, cancel := context.WithTimeout(ctx, lastWord/2)
	defer cancel()
	saved := false
	err := l.revisit(saveCtx, &visit{look: queue.Look{Owner: owner}, retried: true}, func(p *pass) error {
		for _, request := range pick(p) {
			if request.Answer == nil {
				p.fail(request, reason)
			}
			if atHand != nil {
				atHand.Answer = request.Answer
			}
		}
		if err := p.save(saveCtx); err != nil {
			return err
		}
		saved = true
		undelivered, err := p.deliver(ctx)
		if err != nil {
			return err
		}
		if undelivered == nil && !p.record.Settled() {
			undelivered = &wait{reason: "tidying up after a failed request"}
		}
		return p.finish(ctx, undelivered)
	})
	if err == nil || saved || atHand == nil {
		return err
	}
	return l.refuse(ctx, owner, *atHand, reason)
}

// refuse answers without the table: with the answer that a request already has, or else with a failure.
func (l *Loop) refuse(ctx context.Context, owner resource.Owner, request record.Request, reason string) error {
	if request.Answer == nil {
		request.Answer = failure(&request, reason)
	}
	err := l.Replies.Send(ctx, owner, &request)
	if err != nil && resource.Classify(err).Patience == 0 {
		l.Log.Error("answer refused", "stack", owner.StackName(), "resource", owner.LogicalID, "cause", err, "reason", reason)
		l.Events.Count(events.AnswersLost, 1)
		return nil
	}
	return err
}
