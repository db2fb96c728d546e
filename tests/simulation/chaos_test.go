package simulation

import (
	"context"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	awslambda "github.com/aws/aws-lambda-go/lambda"

	"github.com/mooring/mooring/internal/sandbox/lambda"
	. "github.com/mooring/mooring/internal/sandbox/sandboxtest"
	"github.com/mooring/mooring/internal/sandbox/world"
)

// dice is the one source of chance in a run. The sandbox wakes one goroutine at a time, so the draws
// come in the same order whenever the seed is the same.
type dice struct {
	mu     sync.Mutex
	source *rand.Rand
}

func (d *dice) below(n int) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.source.IntN(n)
}

func (d *dice) percent(p int) bool { return d.below(100) < p }

func (d *dice) upTo(most time.Duration) time.Duration {
	return time.Duration(d.below(int(most/time.Millisecond))) * time.Millisecond
}

func pick[V any](d *dice, choices ...V) V { return choices[d.below(len(choices))] }

// chaos makes calls slow and faulty, and delivers invocations twice, late or never.
type chaos struct {
	*dice
	h *Harness
	// rate is the chance, in a thousand, that a call has a fault.
	rate  int
	ended bool
}

func (c *chaos) start() {
	intercept(c.h, c.onCall)
	c.h.Worker.Handler = unreliable{c, c.h.Worker, c.h.Worker.Handler, map[string]int{}}
	c.h.CloudFormation.Handle(c.h.Provider.ARN(), func(payload []byte) {
		deliver := func() { c.h.Provider.InvokeAsync(payload) }
		if c.percent(15) {
			c.h.After(c.upTo(pick(c.dice, time.Second, 10*time.Minute)), deliver)
		}
		c.h.After(c.upTo(pick(c.dice, time.Millisecond, time.Millisecond, 20*time.Second)), deliver)
	})
}

func (c *chaos) onCall(ctx context.Context, call *world.Call) world.Fault {
	if c.ended {
		return world.Fault{}
	}
	var result world.Fault
	if fault := pick(c.dice, faults...); c.below(1000) < c.rate && fault.fits(call) {
		result = fault.inject(ctx, c.h, call)
	}
	// Latency is what lets workers overlap.
	result.Latency = c.upTo(pick(c.dice, 20*time.Millisecond, 20*time.Millisecond, 400*time.Millisecond))
	return result
}

// unreliable is a worker whose queue is worse than SQS.
type unreliable struct {
	*chaos
	function *lambda.Function
	handler  awslambda.Handler
	// rescues counts the deliveries of each request that the provider kept dying on.
	rescues map[string]int
}

func (u unreliable) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	const acknowledged = "{}"
	if text := string(payload); strings.Contains(text, `"requestPayload"`) {
		// Lambda gives a request five invocations in all. Nothing could answer if every one were killed.
		if u.rescues[text]++; u.rescues[text] > u.function.Retries {
			ctx = context.WithValue(ctx, sparedKey{}, true)
		}
	}
	if u.ended || !strings.Contains(string(payload), `\"Look\"`) {
		return u.handler.Invoke(ctx, payload)
	}
	again := func() {
		u.h.After(u.upTo(pick(u.dice, time.Second, time.Minute)), func() { u.function.InvokeAsync(payload) })
	}
	switch roll := u.below(100); {
	case roll < 1:
		return []byte(acknowledged), nil
	case roll < 6:
		again()
		return []byte(acknowledged), nil
	case roll < 14:
		again()
	}
	return u.handler.Invoke(ctx, payload)
}

// tolerant is a test that an outsider's failed call does not fail: it may well meet a resource that is busy or gone.
type tolerant struct{ T }

type refused struct{}

func (tolerant) Fatalf(string, ...any) { panic(refused{}) }

func tolerating(h *Harness, act func(h *Harness)) {
	defer func() {
		if cause := recover(); cause != nil && cause != (refused{}) {
			panic(cause)
		}
	}()
	act(&Harness{Sandbox: h.Sandbox, T: tolerant{h.T}, AWS: h.AWS, Operator: h.Operator})
}
