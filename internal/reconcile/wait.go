package reconcile

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/mooring/mooring/internal/queue"
	"github.com/mooring/mooring/internal/record"
	"github.com/mooring/mooring/internal/resource"
)

const (
	// Polls start a second apart and slow down as a wait goes on. Events cut most waits short.
	slowestPoll  = 8 * time.Second
	slowestRetry = 20 * time.Second
	// backgroundChain bounds a wait that no request's deadline bounds. After it, the sweep takes over.
	backgroundChain = 15 * time.Minute
)

// wait is why work stopped short. Nil means that it finished.
type wait struct {
	reason string
	// atLeast is the pause that the API asked for.
	atLeast time.Duration
	// retry backs off faster than a poll does.
	retry bool
}

func soonest(waits ...*wait) (first *wait) {
	for _, w := range waits {
		if w != nil && (first == nil || w.atLeast < first.atLeast) {
			first = w
		}
	}
	return first
}

// waited is how long the record's present wait has gone on.
func (p *pass) waited() time.Duration {
	if p.record.Waiting.Since.IsZero() {
		return 0
	}
	return time.Since(p.record.Waiting.Since)
}

// outlast turns an error into a wait for as long as it deserves patience.
func (p *pass) outlast(next *wait, err error) (*wait, error) {
	waiting := &p.record.Waiting
	if err == nil && next != nil && !next.retry {
		waiting.RefusedSince = time.Time{}
	}
	if err == nil || halts(err) {
		return next, err
	}
	verdict := resource.Classify(err)
	if verdict.Patience > 0 && verdict.Patience != resource.UntilDeadline && waiting.RefusedSince.IsZero() {
		waiting.RefusedSince = time.Now()
	}
	if verdict.Patience == 0 || verdict.Patience != resource.UntilDeadline && time.Since(waiting.RefusedSince) >= verdict.Patience {
		waiting.RefusedSince = time.Time{}
		return nil, err
	}
	return &wait{reason: p.explain(err), atLeast: verdict.After, retry: true}, nil
}

// finish saves the record and, if there is more to do, sends the message that will carry the work on.
func (p *pass) finish(ctx context.Context, next *wait) error {
	p.forgetOldRequests()
	if p.look.Asked.After(p.record.Asked) {
		p.record.Asked = p.look.Asked
	}
	var successor []queue.Envelope
	if next == nil {
		p.record.Waiting = record.Waiting{}
	} else {
		p.unsaved = false
		successor = p.successor(next)
		if err := p.guardDeadlines(ctx); err != nil {
			return err
		}
	}
	if err := p.save(ctx); err != nil {
		return err
	}
	if err := p.send(ctx, p.lane(), successor...); err != nil {
		return err
	}
	return p.send(ctx, queue.Background, p.nudges...)
}

var errQueue = errors.New("the queue is unavailable")

func (l *Loop) send(ctx context.Context, lane queue.Lane, envelopes ...queue.Envelope) error {
	if err := l.Queue.Send(ctx, lane, envelopes...); err != nil {
		return fmt.Errorf("%w: %w", errQueue, err)
	}
	return nil
}

func (p *pass) lane() queue.Lane {
	if slices.ContainsFunc(p.record.Requests, func(request *record.Request) bool { return !request.Closed() }) {
		return queue.Requests
	}
	return queue.Background
}

// successor is the next message of the record's one chain, unless a message already on its way will do.
func (p *pass) successor(next *wait) []queue.Envelope {
	now, waiting := time.Now(), &p.record.Waiting
	if waiting.Since.IsZero() {
		waiting.Since = now
	}
	waiting.For = next.reason
	elapsed := now.Sub(waiting.Since)
	if p.lane() == queue.Background && elapsed > backgroundChain {
		if next.retry {
			p.noteOutage(next.reason)
		}
		return nil
	}
	pause := min(elapsed/10, slowestPoll)
	if next.retry || p.lane() == queue.Background {
		pause = min(elapsed/2, slowestRetry)
	}
	pause = max(jitter(pause, p.record.Owner, now), next.atLeast)
	for _, request := range p.record.Open() {
		pause = min(pause, request.Deadline.Sub(now))
	}
	pause = max(pause, time.Second)

	// A wake further off than the visibility timeout may be one whose sender died before sending it.
	coming := waiting.Wake.Sub(now)
	if !p.retried && !waiting.Wake.Equal(p.look.Wake) && coming > 0 && coming <= min(pause, queue.FunctionTimeout) {
		return nil
	}
	waiting.Wake = now.Add(pause)
	look := p.look
	look.Wake, look.Verify = waiting.Wake, look.Verify && len(p.record.Open()) == 0
	return []queue.Envelope{queue.Message{Look: &look}.After(pause)}
}

// jitter spreads a pause by a quarter either way. It is a hash, so that a simulation can be replayed.
func jitter(pause time.Duration, owner resource.Owner, now time.Time) time.Duration {
	return pause * time.Duration(750+spread(owner.String()+now.Format(time.RFC3339Nano), 500)) / 1000
}

// spread maps a text to a number below n.
func spread(text string, n int64) int64 { return int64(crc32.ChecksumIEEE([]byte(text))) % n }
