package protocol

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/mooring/mooring/handlers"
	"github.com/mooring/mooring/internal/cloud"
	"github.com/mooring/mooring/internal/queue"
	"github.com/mooring/mooring/internal/resource"
	"github.com/mooring/mooring/internal/sandbox/cloudformation"
	"github.com/mooring/mooring/internal/sandbox/lambda"
	. "github.com/mooring/mooring/internal/sandbox/sandboxtest"
	"github.com/mooring/mooring/internal/sandbox/world"
	"github.com/mooring/mooring/internal/settings"
	"github.com/mooring/mooring/internal/tree"
	"github.com/mooring/mooring/tests/fixtures"
)

const shortTimeout = "ServiceTimeout: 300"

var serverError = world.Fault{Err: world.Errorf("InternalError", "try again").WithStatus(500)}

// kill ends every invocation of a function at its first call that matches.
func kill(h *Harness, function string, matches func(*world.Call) bool) {
	h.Intercept(func(ctx context.Context, call *world.Call) world.Fault {
		if call.Caller.Name == function && matches(call) {
			lambda.Kill(ctx)
		}
		return world.Fault{}
	})
}

func whileUnanswered(h *Harness, matches func(*world.Call) bool) func(*world.Call) bool {
	answers := len(h.CloudFormation.Answers())
	return func(call *world.Call) bool { return len(h.CloudFormation.Answers()) == answers && matches(call) }
}

func TestDuplicatesMakeOneResourceAndGetOneAnswer(t *testing.T) {
	each(t, func(h *Harness, f fixtures.Fixture) {
		h.CloudFormation.Handle(h.Provider.ARN(), func(payload []byte) {
			for _, delay := range []time.Duration{0, 0, 500 * time.Millisecond, 3 * time.Second, 5 * time.Minute} {
				h.After(delay, func() { h.Provider.InvokeAsync(payload) })
			}
		})
		inject(h, func(*world.Call) bool { return true }, world.Fault{Latency: 20 * time.Millisecond})
		f.Deploy(h, stack, f.Base)
		id := f.Deploy(h, stack, f.Replaced)
		h.Pass(10 * time.Minute)
		Equal(h, "live resources", f.Live(h), []string{id})
		bodies := map[string]string{}
		for _, answer := range h.CloudFormation.Answers() {
			if earlier, repeated := bodies[answer.RequestID]; repeated {
				Equal(h, "a repeated answer", string(answer.Body), earlier)
			}
			bodies[answer.RequestID] = string(answer.Body)
		}
	})
}

func TestAResentRequestIsTheSameRequest(t *testing.T) {
	bothWays(t, cloudformation.Quirks{ResendAfter: 200 * time.Millisecond}, func(h *Harness, f fixtures.Fixture) {
		id := f.Deploy(h, stack, f.Base)
		Equal(h, "live resources", f.Live(h), []string{id})
	})
}

func TestAProviderKilledAfterItsWriteMakesOneResource(t *testing.T) {
	each(t, func(h *Harness, f fixtures.Fixture) {
		written := false
		kill(h, settings.ProviderFunction, first(1, func(call *world.Call) bool {
			after := written
			written = written || writing(call)
			return after
		}))
		id := f.Deploy(h, stack, f.Base, shortTimeout)
		Equal(h, "live resources", f.Live(h), []string{id})
	})
}

func TestAWriteWhoseReplyStallsMakesOneResource(t *testing.T) {
	each(t, func(h *Harness, f fixtures.Fixture) {
		inject(h, first(1, writing), world.Fault{ReplyLatency: time.Hour})
		id := f.Deploy(h, stack, f.Base, shortTimeout)
		Equal(h, "live resources", f.Live(h), []string{id})
	})
}

func TestThrottlingIsOutlasted(t *testing.T) {
	for name, throttled := range map[string]func(*world.Call) bool{
		"by the resource's API": func(call *world.Call) bool {
			return !Plumbing(call.Service) && call.Service != "cloudformation" && !answering(call)
		},
		"by CloudFormation": to("cloudformation"),
	} {
		t.Run(name, func(t *testing.T) {
			each(t, func(h *Harness, f fixtures.Fixture) {
				began := time.Now()
				inject(h, func(call *world.Call) bool { return time.Since(began) < 20*time.Minute && throttled(call) }, world.Fault{Throttle: true})
				id := f.Deploy(h, stack, f.Base)
				Equal(h, "live resources", f.Live(h), []string{id})
			})
		})
	}
}

func TestATableThatFailsForAWhileIsOutlasted(t *testing.T) {
	once(t, func(h *Harness, f fixtures.Fixture) {
		began := time.Now()
		inject(h, func(call *world.Call) bool {
			return call.Service == "dynamodb" && call.Caller.Name == settings.WorkerFunction && time.Since(began) < 20*time.Minute
		}, world.Fault{Throttle: true})
		f.Deploy(h, stack, f.Base)
		Equal(h, "dead letters", h.Queue.Len(queue.DeadLetters), 0)
	})
}

func TestTimeRunsOutWithTheRealCauseAndThePollingStops(t *testing.T) {
	bothWays(t, cloudformation.Quirks{}, func(h *Harness, f fixtures.Fixture) {
		inject(h, whileUnanswered(h, writing), world.Fault{Err: world.Errorf("ThrottlingException", "slow down").WithStatus(429)})
		h.RollsBack(f.Stack(stack, f.Base, shortTimeout), "ServiceTimeout ran out", "slow down")
		h.Pass(20 * time.Minute)
		Equal(h, "calls after the end", len(h.CallsDuring(func() { h.Pass(time.Hour) })), 0)
		Equal(h, "messages left", h.Queue.Len(queue.Requests)+h.Queue.Len(queue.Background), 0)
	})
}

func TestAnAnswerIsSentUntilItIsTaken(t *testing.T) {
	for name, fault := range map[string]world.Fault{"errors": serverError, "dropped connections": {Err: world.ErrReplyLost}, "stalls": {Latency: time.Hour}} {
		t.Run(name, func(t *testing.T) {
			once(t, func(h *Harness, f fixtures.Fixture) {
				inject(h, first(10, answering), fault)
				Equal(h, "writes", h.WritesDuring(func() { f.Deploy(h, stack, f.Base, shortTimeout) }), []string{"ecs:PutClusterCapacityProviders"})
			})
		})
	}
}

func TestALongReasonIsCutToFit(t *testing.T) {
	once(t, func(h *Harness, f fixtures.Fixture) {
		inject(h, writing, world.Fault{Err: world.Errorf("InvalidParameterException", "%s", "the cause "+strings.Repeat("ü<\"\n😀", 2000))})
		h.RollsBack(f.Stack(stack, f.Base), "the cause ü<", "…")
	})
}

type panicking struct{ resource.Driver }

func (panicking) Create(context.Context, resource.Resource) (resource.Written, error) {
	panic("out of luck")
}

func TestAPanicIsAnswered(t *testing.T) {
	once(t, func(h *Harness, f fixtures.Fixture) {
		h.AllowPanics = true
		loop := h.Ports(settings.ProviderFunction).Loop()
		kind, err := loop.Kind(f.Kind.Type)
		h.Check(err)
		open := kind.Open
		kind.Open = func(session cloud.Session) resource.Driver { return panicking{open(session)} }
		h.Provider.Handler = handlers.Provider{Loop: loop}
		h.RollsBack(f.Stack(stack, f.Base), "internal error", "out of luck")
		expectNothingLeft(h, f)
	})
}

func TestAProviderThatCannotSaveAnswersItself(t *testing.T) {
	once(t, func(h *Harness, f fixtures.Fixture) {
		inject(h, whileUnanswered(h, to("dynamodb")), serverError)
		Equal(h, "writes", h.WritesDuring(func() { h.RollsBack(f.Stack(stack, f.Base), "could not record its work") }), nil)
	})
}

func TestAProviderThatCannotQueueAnswersItself(t *testing.T) {
	once(t, func(h *Harness, f fixtures.Fixture) {
		inject(h, whileUnanswered(h, to("sqs")), serverError)
		h.RollsBack(f.Stack(stack, f.Base), "could not record its work")
		expectNothingLeft(h, f)
	})
}

func TestAProviderThatKeepsDyingIsAnsweredFor(t *testing.T) {
	each(t, func(h *Harness, f fixtures.Fixture) {
		kill(h, settings.ProviderFunction, whileUnanswered(h, writing))
		h.RollsBack(f.Stack(stack, f.Base, shortTimeout), "could not finish the request")
		expectNothingLeft(h, f)
	})
}

func TestADeadLetteredRequestIsFailed(t *testing.T) {
	once(t, func(h *Harness, f fixtures.Fixture) {
		kill(h, settings.WorkerFunction, whileUnanswered(h, to("ecs")))
		h.RollsBack(f.Stack(stack, f.Base), "dead-letter queue")
		expectNothingLeft(h, f)
		Equal(h, "dead letters", h.Queue.Len(queue.DeadLetters), 1)
	})
}

func TestACleanupIsFinishedAlthoughTheProviderKeepsDying(t *testing.T) {
	each(t, func(h *Harness, f fixtures.Fixture) {
		f.Deploy(h, stack, f.Base)
		kill(h, settings.ProviderFunction, func(*world.Call) bool { return true })
		h.Deploy(Stack(stack, nil))
		expectNothingLeft(h, f)
	})
}

func TestARequestOutlastsAMomentsTroubleWithTheTable(t *testing.T) {
	once(t, func(h *Harness, f fixtures.Fixture) {
		inject(h, first(5, to("dynamodb")), world.Fault{Throttle: true})
		f.Deploy(h, stack, f.Base)
	})
}

func TestARequestWhoseWorkerDiesLateIsStillAnsweredInTime(t *testing.T) {
	once(t, func(h *Harness, f fixtures.Fixture) {
		began := time.Now()
		inject(h, whileUnanswered(h, writing), world.Fault{Throttle: true})
		kill(h, settings.WorkerFunction, whileUnanswered(h, func(call *world.Call) bool { return call.Service == "ecs" && time.Since(began) > 230*time.Second }))
		h.RollsBack(f.Stack(stack, f.Base, shortTimeout), "ServiceTimeout ran out")
	})
}

func TestTheDeadlineIsMetAlthoughWorkersKeepDying(t *testing.T) {
	for name, c := range map[string]struct{ from, until time.Duration }{
		"for most of the time that is left to answer": {260 * time.Second, 294 * time.Second},
		"for minutes before the deadline":             {5 * time.Second, 265 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			once(t, func(h *Harness, f fixtures.Fixture) {
				began := time.Now()
				inject(h, whileUnanswered(h, writing), world.Fault{Throttle: true})
				kill(h, settings.WorkerFunction, whileUnanswered(h, func(*world.Call) bool {
					return time.Since(began) > c.from && time.Since(began) < c.until
				}))
				h.RollsBack(f.Stack(stack, f.Base, shortTimeout), "ServiceTimeout ran out")
			})
		})
	}
}

func TestTheSweepWakesARequestWhoseMessagesAreLost(t *testing.T) {
	once(t, func(h *Harness, f fixtures.Fixture) {
		h.DropEvents(true)
		worker := h.Worker.Handler
		h.Worker.Handler = swallowing{}
		h.Start(f.Stack(stack, f.Base))
		h.Pass(time.Minute)
		Equal(h, "answers", len(h.CloudFormation.Answers()), 0)
		h.Worker.Handler = worker
		h.Sync()
		Equal(h, "answer", h.LastAnswer(subject).Status, "SUCCESS")
	})
}

type swallowing struct{}

func (swallowing) Invoke(context.Context, []byte) ([]byte, error) { return []byte("{}"), nil }

func TestAnUnreadableMessageBecomesADeadLetterAndSparesItsBatch(t *testing.T) {
	once(t, func(h *Harness, f fixtures.Fixture) {
		unreadable := []queue.Envelope{{Body: "not json"}, {Body: `{"Format":1}`}, {Body: `{"Format":2,"Sweep":{}}`}}
		batch := []queue.Delivery{{ID: "good", Body: queue.Message{Sweep: &queue.Sweep{}}.After(0).Body}, {ID: "bad", Body: "{"}}
		result, err := h.Worker.Invoke(lambda.SQSEvent("", batch))
		h.Check(err)
		Equal(h, "acknowledged", lambda.Succeeded(batch, result), batch[:1])

		h.Queue.Put(queue.Background, unreadable...)
		h.Pass(10 * time.Minute)
		Equal(h, "dead letters", h.Queue.Len(queue.DeadLetters), len(unreadable))
	})
}

func TestAnUnknownTypeIsRefusedByName(t *testing.T) {
	once(t, func(h *Harness, f fixtures.Fixture) {
		h.RollsBack(Stack(stack, tree.Map{subject: Resource("Custom::EcsCapacity", f.Base)}), "Custom::EcsCapacity", f.Kind.Type)
	})
}

// tampered has the provider get each Create with some fields changed, and returns the writes that follow.
func tampered(h *Harness, f fixtures.Fixture, fields func(request tree.Map) tree.Map) []string {
	h.AllowUnanswered = true
	h.CloudFormation.Handle(h.Provider.ARN(), func(payload []byte) {
		var request tree.Map
		h.Check(json.Unmarshal(payload, &request))
		if request["RequestType"] == "Create" {
			payload = []byte(tree.JSON(With(request, fields(request))))
		}
		h.Provider.InvokeAsync(payload)
	})
	return h.WritesDuring(func() { h.Try(f.Stack(stack, f.Base, shortTimeout)) })
}

func TestAMalformedRequestIsAnsweredIfItCanBe(t *testing.T) {
	for reason, fields := range map[string]tree.Map{
		"ResourceProperties has the wrong type": {"ResourceProperties": "text"},
		"RequestType is not":                    {"RequestType": "Read"},
		"DefaultCapacityProviderStrategy":       {"ResourceProperties": nil},
	} {
		t.Run(reason, func(t *testing.T) {
			once(t, func(h *Harness, f fixtures.Fixture) {
				Equal(h, "writes", tampered(h, f, func(tree.Map) tree.Map { return fields }), nil)
				h.Contains(h.CloudFormation.Answers()[0].Reason, reason)
			})
		})
	}
}

func TestAForeignResponseURLGetsNoWorkAndNoAnswer(t *testing.T) {
	once(t, func(h *Harness, f fixtures.Fixture) {
		writes := tampered(h, f, func(request tree.Map) tree.Map {
			return tree.Map{"ResponseURL": strings.Replace(tree.Text(request, "ResponseURL"), h.Origin(), "http://127.0.0.1:1", 1)}
		})
		Equal(h, "writes", writes, nil)
		h.Contains(h.Logs(), "not in CloudFormation's own bucket", `"AnswersLost":1`)
	})
}

func TestAForgedStackGetsNoWork(t *testing.T) {
	for name, forge := range map[string]func(h *Harness, stackID string) string{
		"another account": func(_ *Harness, id string) string {
			return strings.Replace(id, world.DefaultAccount, "210987654321", 1)
		},
		"another region": func(_ *Harness, id string) string { return strings.Replace(id, world.DefaultRegion, "eu-west-1", 1) },
		"no such stack":  func(_ *Harness, id string) string { return strings.Replace(id, "/"+stack+"/", "/other/0", 1) },
		"an idle stack":  func(h *Harness, _ string) string { return h.Wait("idle").StackID },
	} {
		t.Run(name, func(t *testing.T) {
			once(t, func(h *Harness, f fixtures.Fixture) {
				h.Deploy(Stack("idle", nil))
				// The bucket would take the answer, with its forged id, for a broken one.
				inject(h, whileUnanswered(h, func(call *world.Call) bool { return answering(call) && strings.Contains(string(call.Body), "FAILED") }), denied)
				Equal(h, "writes", tampered(h, f, func(request tree.Map) tree.Map {
					return tree.Map{"StackId": forge(h, tree.Text(request, "StackId"))}
				}), nil)
			})
		})
	}
}

func TestScalarsMayComeTypedOrAsStrings(t *testing.T) {
	once(t, func(h *Harness, f fixtures.Fixture) {
		tampered(h, f, func(tree.Map) tree.Map { return tree.Map{"ResourceProperties": f.Base} })
		typed := f.Read(h, "main")
		f.Deploy(h, stack, f.Base, "Management: {Drift: Report}")
		Equal(h, "the lists", []string{typed, f.Read(h, "main")}, []string{"[FARGATE FARGATE_SPOT] [FARGATE:1:1 FARGATE_SPOT:0:3]", typed})
	})
}
