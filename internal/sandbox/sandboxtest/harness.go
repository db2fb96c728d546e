// Package sandboxtest runs a test against a sandbox on a virtual clock. When the test ends it checks
// what must hold of every run: each request answered in time and by the rules, and no secret URL let out.
package sandboxtest

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/mooring/mooring/internal/sandbox"
	"github.com/mooring/mooring/internal/sandbox/cloudformation"
	"github.com/mooring/mooring/internal/sandbox/operator"
	"github.com/mooring/mooring/internal/sandbox/world"
)

// T is the part of a test that the harness needs. Both testing.T and rapid.T have it.
type T interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
	Logf(format string, args ...any)
	Failed() bool
}

// Harness is a sandbox with a test's conveniences.
type Harness struct {
	*sandbox.Sandbox
	T T
	// AWS calls as the operator, in the home account and region.
	AWS      aws.Config
	Operator operator.Operator
	// AllowUnanswered and AllowPanics waive those checks, for tests that make them impossible to meet.
	AllowUnanswered, AllowPanics bool

	logs lockedBuffer
}

// Run runs a test in a synctest bubble. The schedule is off unless options set SyncEvery.
func Run(t *testing.T, options sandbox.Options, test func(h *Harness)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { Within(t, options, test) })
}

// Within is Run for a test that is already in a bubble, such as one under rapid.SyncTest.
func Within(t T, options sandbox.Options, test func(h *Harness)) {
	t.Helper()
	h := &Harness{T: t}
	options.Log, options.NoSchedule = &h.logs, options.SyncEvery == 0
	if options.World.Keep == 0 {
		options.World.Keep = 1 << 20
	}
	h.Sandbox = sandbox.New(options)
	h.AWS = h.AWSConfig(world.Operator, world.DefaultRegion)
	h.Operator = operator.New(h.AWS)
	h.Operator.Busy = func(stack string) bool { return h.CloudFormation.Busy(world.Home, stack) }
	defer func() {
		h.Close()
		if t.Failed() {
			lines := slices.DeleteFunc(strings.Split(h.Logs(), "\n"), func(line string) bool { return strings.Contains(line, `"msg":"metric"`) })
			t.Logf("the end of the functions' log:\n%s", strings.Join(lines[max(len(lines)-60, 0):], "\n"))
		}
	}()
	test(h)
	h.checkAnswers()
	h.NeverShown("X-Amz-Signature")
	if !h.AllowPanics && strings.Contains(h.Logs(), `"panic`) {
		t.Errorf("a function panicked")
	}
}

// Isolate keeps a test process, and what it starts, away from any real account. TestMain calls it.
func Isolate() {
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_ACCESS_KEY_ID": "sandbox", "AWS_SECRET_ACCESS_KEY": "sandbox", "AWS_SESSION_TOKEN": "",
		"AWS_REGION": world.DefaultRegion, "AWS_DEFAULT_REGION": world.DefaultRegion, "AWS_ENDPOINT_URL": "http://127.0.0.1:1",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"CDK_DISABLE_CLI_TELEMETRY": "true", "CDK_DISABLE_VERSION_CHECK": "true", "CDK_NOTICES": "false",
	} {
		_ = os.Setenv(name, value) // It fails only for a malformed name.
	}
	_ = os.Unsetenv("AWS_PROFILE")
}

// Logs is all that the functions have logged.
func (h *Harness) Logs() string { return h.logs.String() }

// Check fails the test at once on an error.
func (h *Harness) Check(err error) {
	h.T.Helper()
	if err != nil {
		h.T.Fatalf("%v", err)
	}
}

// Pass lets virtual time go by.
func (h *Harness) Pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// Sync runs a sweep, and gives the repairs that it starts time to finish.
func (h *Harness) Sync() {
	h.Sweep()
	h.Pass(time.Minute)
}

func (h *Harness) checkAnswers() {
	h.T.Helper()
	answered := map[string]time.Time{}
	for _, answer := range h.CloudFormation.Answers() {
		if answer.Fault != "" {
			h.T.Errorf("the answer for %s breaks the protocol: %s", answer.LogicalResourceID, answer.Fault)
		}
		if _, earlier := answered[answer.RequestID]; !earlier {
			answered[answer.RequestID] = answer.Time
		}
	}
	for _, request := range h.CloudFormation.Requests() {
		at, ok := answered[request.RequestID]
		if !h.AllowUnanswered && (ok && at.After(request.Deadline) || !ok && time.Now().After(request.Deadline)) {
			h.T.Errorf("the %s of %s was not answered in time", request.RequestType, request.LogicalResourceID)
		}
	}
}

// NeverShown fails the test if a secret is in a log, a message, an event, history or an answer.
func (h *Harness) NeverShown(secret string) {
	h.T.Helper()
	check := func(place string, text []byte) {
		h.T.Helper()
		if bytes.Contains(text, []byte(secret)) {
			h.T.Errorf("%q is in %s", secret, place)
		}
	}
	check("the log", []byte(h.Logs()))
	for _, call := range h.Calls() {
		if call.Service == "sqs" || call.Service == "events" {
			check("a call to "+call.Service, call.Body)
		}
	}
	for _, item := range h.Table.Items() {
		if strings.HasPrefix(item.Key.Partition, "history#") {
			check("history", item.Body)
		}
	}
	for _, answer := range h.CloudFormation.Answers() {
		check("an answer", answer.Body)
	}
}

// LastAnswer is the latest answer that CloudFormation took for a logical id.
func (h *Harness) LastAnswer(logicalID string) (last cloudformation.Answer) {
	for _, answer := range h.CloudFormation.Answers() {
		if answer.LogicalResourceID == logicalID && !answer.Ignored {
			last = answer
		}
	}
	return last
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
