package reconcile

import (
	"context"
	"slices"
	"time"

	"github.com/mooring/mooring/internal/queue"
	"github.com/mooring/mooring/internal/record"
	"github.com/mooring/mooring/internal/resource"
)

// A message due at a deadline gets one delivery, since a second would come after ServiceTimeout. So there are many
// guards, spread over the time that is left to answer. Few requests come near their deadline, so until then one stands for all.
const (
	// forewarning leaves that one message time for five deliveries.
	forewarning = 4 * queue.Visibility

	firstGuard = time.Second
	guardGap   = 3 * time.Second
	lastGuard  = 25 * time.Second
)

// guardDeadlines arranges, once for each open request, that it fails in time even if its chain dies.
func (p *pass) guardDeadlines(ctx context.Context) error {
	for _, request := range p.record.Open() {
		if request.Guarded {
			continue
		}
		if err := p.send(ctx, queue.Requests, guards(p.record.Owner, request)...); err != nil {
			return err
		}
		request.Guarded = true
	}
	return nil
}

func guards(owner resource.Owner, request *record.Request) (envelopes []queue.Envelope) {
	if time.Until(request.Deadline) > forewarning {
		return []queue.Envelope{guard(owner, request, -forewarning)}
	}
	for late := firstGuard; late <= lastGuard; late += guardGap {
		envelopes = append(envelopes, guard(owner, request, late))
	}
	return envelopes
}

func guard(owner resource.Owner, request *record.Request, late time.Duration) queue.Envelope {
	return queue.Message{Deadline: &queue.Deadline{Owner: owner, RequestID: request.ID, Late: late}}.After(time.Until(request.Deadline) + late)
}

// expire fails a request whose time is up. It runs none of the code that may have killed the request's own chain.
func (l *Loop) expire(ctx context.Context, deadline queue.Deadline) error {
	stored, err := l.Store.Begin().Record(ctx, deadline.Owner)
	if err != nil {
		return err
	}
	request := stored.Request(deadline.RequestID)
	if request == nil || request.Closed() {
		return nil
	}
	switch early := time.Now().Before(request.Deadline); {
	case early && deadline.Late < 0:
		return l.send(ctx, queue.Requests, guards(deadline.Owner, request)...)
	case early:
		return l.send(ctx, queue.Requests, guard(deadline.Owner, request, deadline.Late))
	}
	pick := func(p *pass) []*record.Request {
		return slices.DeleteFunc(p.record.Open(), func(open *record.Request) bool { return open.ID != request.ID })
	}
	return l.abort(ctx, deadline.Owner, timedOut(stored), pick, request)
}
