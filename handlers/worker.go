package handlers

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"

	lambdaevents "github.com/aws/aws-lambda-go/events"

	"github.com/mooring/mooring/internal/queue"
	"github.com/mooring/mooring/internal/reconcile"
	"github.com/mooring/mooring/internal/resource"
)

// Worker takes the queues' messages. It is also where Lambda sends a request that the provider kept
// failing on: a queue would not do for that, because the request holds the response URL.
type Worker struct{ Loop *reconcile.Loop }

type workerEvent struct {
	lambdaevents.SQSEvent
	// RequestPayload and RequestContext are set in Lambda's record of a failed invocation.
	RequestPayload json.RawMessage
	RequestContext struct{ Condition string }
}

// Invoke implements lambda.Handler.
func (w Worker) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	var event workerEvent
	if err := json.Unmarshal(payload, &event); err != nil {
		return nil, fmt.Errorf("unreadable event: %w", err)
	}
	if event.RequestPayload == nil {
		return json.Marshal(w.handleBatch(ctx, event.Records))
	}
	owner, request, fault := decodeRequest(event.RequestPayload)
	if request.ID == "" {
		return nil, nil
	}
	if fault != nil {
		return nil, w.Loop.Abort(ctx, owner, request, fault.Error())
	}
	reason := fmt.Sprintf("Mooring's provider function could not finish the request (%s); see its log", event.RequestContext.Condition)
	return nil, w.Loop.Rescue(ctx, owner, request, reason)
}

// handleBatch checks deadlines before anything else, in case one of the other messages kills the function.
func (w Worker) handleBatch(ctx context.Context, records []lambdaevents.SQSMessage) lambdaevents.SQSEventResponse {
	failures := make([]error, len(records))
	for _, deadlines := range []bool{true, false} {
		var group sync.WaitGroup
		for i, received := range records {
			if message, err := queue.Decode(received.Body); err != nil {
				failures[i] = err
			} else if deadlines == (message.Deadline != nil) {
				group.Go(func() { failures[i] = w.handle(ctx, received, message) })
			}
		}
		group.Wait()
	}
	response := lambdaevents.SQSEventResponse{BatchItemFailures: []lambdaevents.SQSBatchItemFailure{}}
	for i, err := range failures {
		if err != nil {
			w.Loop.Log.Error("message failed", "message", records[i].MessageId, "cause", resource.Explain(err))
			response.BatchItemFailures = append(response.BatchItemFailures, lambdaevents.SQSBatchItemFailure{ItemIdentifier: records[i].MessageId})
		}
	}
	return response
}

func (w Worker) handle(ctx context.Context, received lambdaevents.SQSMessage, message queue.Message) (err error) {
	defer func() {
		if recover() != nil {
			err = fmt.Errorf("panic: %s", debug.Stack())
		}
	}()
	lane := queue.Background
	if strings.HasSuffix(received.EventSourceARN, ":"+path.Base(w.Loop.Settings.RequestQueue)) {
		lane = queue.Requests
	}
	receives, _ := strconv.Atoi(received.Attributes["ApproximateReceiveCount"])
	return w.Loop.Handle(ctx, lane, message, receives)
}
