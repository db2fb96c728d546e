// Package simulation holds Mooring to its promises under faults, on a virtual clock.
package simulation

import (
	"bytes"
	"context"
	"flag"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/mooring/mooring/internal/sandbox/lambda"
	. "github.com/mooring/mooring/internal/sandbox/sandboxtest"
	"github.com/mooring/mooring/internal/sandbox/world"
)

var (
	seeds = flag.Int("seeds", 1000, "how many seeded runs to make")
	from  = flag.Uint64("from", 1, "the first seed, so that a soak can be split or resumed")
	only  = flag.Uint64("seed", 0, "the one seed to run")
)

func TestMain(m *testing.M) {
	Isolate()
	m.Run()
}

// fault is one thing that can go wrong with one of Mooring's calls.
type fault struct {
	name string
	// fits reports whether it can happen to a call in a way that no other fault covers.
	fits   func(*world.Call) bool
	inject func(ctx context.Context, h *Harness, call *world.Call) world.Fault
}

func always(*world.Call) bool { return true }

func mutating(call *world.Call) bool { return call.Mutating }

// managing reports whether a call reads or writes a user's resource.
func managing(call *world.Call) bool {
	return !Plumbing(call.Service) && call.Service != "cloudformation" && !answering(call) && !signingIn(call)
}

func answering(call *world.Call) bool {
	return call.Request != nil && call.Request.URL.Query().Has("X-Amz-Signature")
}

func signingIn(call *world.Call) bool {
	return call.Request != nil && (strings.Contains(call.Request.URL.Path, "/oauth2/") || strings.Contains(call.Request.URL.Path, "/.well-known/"))
}

func fixed(f world.Fault) func(context.Context, *Harness, *world.Call) world.Fault {
	return func(context.Context, *Harness, *world.Call) world.Fault { return f }
}

var faults = []fault{
	{"a failure before it", always, fixed(world.Fault{Err: world.Errorf("InternalFailure", "injected").WithStatus(http.StatusInternalServerError)})},
	{"its reply lost", mutating, fixed(world.Fault{LoseReply: true})},
	{"throttling", func(call *world.Call) bool { return !answering(call) }, fixed(world.Fault{Throttle: true})},
	{"a stale read", func(call *world.Call) bool { return !call.Mutating && !Plumbing(call.Service) }, fixed(world.Fault{Stale: true})},
	{"a killed function", always, func(ctx context.Context, _ *Harness, _ *world.Call) world.Fault {
		if ctx.Value(sparedKey{}) == nil {
			lambda.Kill(ctx)
		}
		return world.Fault{}
	}},
	{"landing late", func(call *world.Call) bool { return call.Mutating && managing(call) }, landLate},
}

type (
	// bypassKey marks a call that gets no fault, and sparedKey an invocation that gets any but being killed.
	bypassKey struct{}
	sparedKey struct{}
)

// landLate breaks the connection now, and lets the request arrive twenty seconds later.
func landLate(_ context.Context, h *Harness, call *world.Call) world.Fault {
	request := call.Request.Clone(context.WithValue(h.Context(), bypassKey{}, true))
	request.Body = io.NopCloser(bytes.NewReader(call.Body))
	h.After(20*time.Second, func() {
		if response, err := h.RoundTrip(request); err == nil {
			response.Body.Close()
		}
	})
	return world.Fault{Err: world.ErrReplyLost}
}

// intercept shows each call that one of Mooring's functions makes.
func intercept(h *Harness, interceptor world.Interceptor) (stop func()) {
	return h.Intercept(func(ctx context.Context, call *world.Call) world.Fault {
		if ctx.Value(bypassKey{}) != nil || !lambda.Running(ctx) {
			return world.Fault{}
		}
		return interceptor(ctx, call)
	})
}
