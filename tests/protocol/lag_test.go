package protocol

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mooring/mooring/internal/sandbox"
	"github.com/mooring/mooring/internal/sandbox/cloudformation"
	. "github.com/mooring/mooring/internal/sandbox/sandboxtest"
	"github.com/mooring/mooring/internal/sandbox/world"
	"github.com/mooring/mooring/tests/fixtures"
)

// reading matches the reads of a user's resource.
func reading(call *world.Call) bool {
	return !call.Mutating && !Plumbing(call.Service) && call.Service != "cloudformation"
}

func TestARollbackDoesNotTrustAReadThatLagsByMinutes(t *testing.T) {
	each(t, func(h *Harness, f fixtures.Fixture) {
		id := f.Deploy(h, stack, f.Base)
		base := f.Read(h, id)
		h.Pass(time.Hour)
		updates := 0
		held := holdRequests(h, func(cloudformation.Request) bool { updates++; return updates == 2 })
		_, err := h.Operator.Start(h.Context(), Stack(stack, h.Failing(f.Resources(f.Changed))))
		h.Check(err)
		h.Pass(2 * time.Minute)

		stop := inject(h, reading, world.Fault{Stale: true})
		writes := h.WritesDuring(func() {
			h.Provider.InvokeAsync((*held)[0])
			h.Pass(100 * time.Millisecond)
		})
		stop()
		if len(writes) == 0 {
			h.T.Errorf("the rollback wrote nothing")
		}
		h.Pass(2 * time.Minute)
		Equal(h, "the resource", f.Read(h, id), base)
	})
}

func TestOneLaggingReadDoesNotHideACreationThatGotNoReply(t *testing.T) {
	f := fixtures.Azure()
	f.Run(t, sandbox.Options{}, func(h *Harness) {
		began := time.Now()
		inject(h, first(1, func(call *world.Call) bool { return call.Service == "arm" && call.Mutating }), world.Fault{LoseReply: true})
		inject(h, first(1, func(call *world.Call) bool { return call.Service == "arm" && time.Since(began) > 30*time.Second }),
			world.Fault{Err: world.Errorf("ResourceNotFound", "no such record").WithStatus(404)})
		h.RollsBack(Stack(stack, withFailingSibling(h, f.Resources(f.Base))))
		expectNothingLeft(h, f)
	})
}

func TestANewFleetThatReadsMissIsStillDeleted(t *testing.T) {
	f := fixtures.DeadlineFleet()
	f.Run(t, sandbox.Options{}, func(h *Harness) {
		f.Deploy(h, stack, f.Base)
		h.Pass(time.Minute)
		began := time.Now()
		missing := world.Errorf("ResourceNotFoundException", "no such fleet").WithStatus(404)
		inject(h, func(call *world.Call) bool { return call.Operation == "GetFleet" && time.Since(began) < 10*time.Second }, world.Fault{Err: missing})
		h.Delete(stack)
		expectNothingLeft(h, f)
	})
}

func TestALaggingStackDoesNotGiveAwayWhatItHasYetToDelete(t *testing.T) {
	once(t, func(h *Harness, f fixtures.Fixture) {
		f.Deploy(h, stack, f.Base)
		h.CloudFormation.Script("Slow", cloudformation.Create, cloudformation.Script{Takes: 2 * time.Minute})
		h.Start(Stack(stack, Overlay(f.Resources(f.Replaced), "Slow: {Type: 'AWS::SNS::Topic'}")))
		h.Pass(30 * time.Second)

		stop := inject(h, func(call *world.Call) bool {
			return call.Operation == "DescribeStacks" && strings.Contains(string(call.Body), "%2F"+stack+"%2F")
		}, world.Fault{Stale: true})
		h.RollsBack(f.Stack("rival", f.Base), "is held by")
		stop()
		h.Pass(3 * time.Minute)
		Equal(h, "live resources", len(f.Live(h)), 1)
	})
}

func TestProvidersThatWentWhileACreateWaitedAreItsToRemove(t *testing.T) {
	once(t, func(h *Harness, f fixtures.Fixture) {
		share := Overlay(f.Base, "{Sharing: Additive, DefaultCapacityProviderStrategy: []}")
		fixtures.PutProviders(h, "main", []string{"FARGATE", "FARGATE_SPOT"})
		h.Pass(time.Minute)
		stop := inject(h, writing, world.Fault{Throttle: true})
		h.Start(f.Stack(stack, share))
		h.Pass(10 * time.Second)
		fixtures.PutProviders(h, "main", []string{})
		h.Pass(10 * time.Second)
		stop()
		h.Pass(time.Minute)
		h.Delete(stack)
		Equal(h, "the cluster", fixtures.ReadProviders(h, "main"), "[] []")
	})
}

func TestANeighbourLeavesNothingBehindForACreateThatWaits(t *testing.T) {
	for name, outage := range map[string]time.Duration{"and succeeds": 0, "and fails": 10 * time.Minute} {
		t.Run(name, func(t *testing.T) {
			once(t, func(h *Harness, f fixtures.Fixture) {
				share := Overlay(f.Base, "{Sharing: Additive, DefaultCapacityProviderStrategy: []}")
				f.Deploy(h, "neighbour", share)
				h.Pass(10 * time.Minute)
				stop := inject(h, func(call *world.Call) bool {
					return writing(call) && strings.Contains(string(call.Body), "FARGATE")
				}, world.Fault{Throttle: true})
				h.Start(f.Stack(stack, share, shortTimeout))
				h.Pass(10 * time.Second)
				h.Delete("neighbour")
				h.Pass(outage)
				stop()
				h.Pass(2 * time.Minute)
				h.Delete(stack)
				Equal(h, "the cluster", fixtures.ReadProviders(h, "main"), "[] []")
			})
		})
	}
}

func TestARollbackThatArrivesFirstAndIsAdmittedLastStillTakesOver(t *testing.T) {
	once(t, func(h *Harness, f fixtures.Fixture) {
		id := f.Deploy(h, stack, f.Base)
		base := f.Read(h, id)
		held := holdRequests(h, func(request cloudformation.Request) bool { return request.RequestType == cloudformation.Update })
		h.Start(f.Stack(stack, f.Changed))
		h.Pass(3 * time.Second)
		cancelUpdate(h)
		h.Pass(3 * time.Second)

		inject(h, first(2, to("cloudformation")), world.Fault{Throttle: true})
		h.Provider.InvokeAsync((*held)[1])
		h.Pass(100 * time.Millisecond)
		h.Provider.InvokeAsync((*held)[0])
		h.Pass(5 * time.Minute)
		Equal(h, "the resource", f.Read(h, id), base)
		h.Contains(h.Logs(), "a newer request for this resource has taken over")
	})
}

func TestTwoSharesDoNotLeaveAProviderToEachOther(t *testing.T) {
	once(t, func(h *Harness, f fixtures.Fixture) {
		share := Overlay(f.Base, "{Sharing: Additive, DefaultCapacityProviderStrategy: []}")
		f.Deploy(h, "neighbour", share)
		f.Deploy(h, stack, share)
		h.Pass(10 * time.Minute)
		// The update stays open after its write, because it cannot read that back and its messages are lost.
		h.DropEvents(true)
		worker := h.Worker.Handler
		h.Worker.Handler = swallowing{}
		before := len(h.Calls())
		stop := inject(h, func(call *world.Call) bool {
			return reading(call) && slices.ContainsFunc(h.Calls()[before:], func(made world.Record) bool { return made.Operation == "PutClusterCapacityProviders" })
		}, world.Fault{Throttle: true})
		h.Start(f.Stack(stack, share, "CapacityProviders: [FARGATE, reserved]"))
		h.Pass(2 * time.Minute)
		stop()
		h.Worker.Handler = worker
		h.Delete("neighbour")
		h.Sync()
		h.Pass(time.Minute)
		Equal(h, "the cluster", fixtures.ReadProviders(h, "main"), "[FARGATE reserved] []")
	})
}

func TestAStackThatHidesItsRollbackForAMinuteStillLosesItsCancelledCreate(t *testing.T) {
	each(t, func(h *Harness, f fixtures.Fixture) {
		h.DropEvents(true)
		began := time.Now()
		inject(h, func(call *world.Call) bool { return answering(call) && time.Since(began) < 4*time.Second },
			world.Fault{Err: world.Errorf("InternalError", "try again").WithStatus(500)})
		inject(h, func(call *world.Call) bool {
			return call.Operation == "DescribeStacks" && time.Since(began) > 2*time.Second && time.Since(began) < time.Minute
		}, world.Fault{Stale: true})
		h.RollsBack(Stack(stack, withFailingSibling(h, f.Resources(f.Base))))
		expectNothingLeft(h, f)
	})
}

func TestARollbackDoesNotRestoreWhatALaggingReadShowedOfACancelledUpdate(t *testing.T) {
	each(t, func(h *Harness, f fixtures.Fixture) {
		id := f.Deploy(h, stack, f.Changed)
		before := f.Read(h, id)
		h.Pass(time.Hour)
		inject(h, first(1, writing), world.Fault{ReplyLatency: 2 * time.Second})
		h.Start(f.Stack(stack, f.Base))
		h.Pass(time.Second)
		cancelUpdate(h)
		h.Wait(stack)
		h.Pass(time.Minute)

		began := time.Now()
		inject(h, func(call *world.Call) bool { return reading(call) && time.Since(began) < 100*time.Millisecond }, world.Fault{Stale: true})
		h.RollsBack(Stack(stack, h.Failing(f.Resources(f.Base))))
		Equal(h, "the resource", f.Read(h, id), before)
	})
}
