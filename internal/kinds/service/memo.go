package service

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/mooring/mooring/internal/resource"
	"github.com/mooring/mooring/internal/tree"
)

// What the memo holds. Times are milliseconds since 1970.
const (
	// memoCreated tells this service from another of the same name.
	memoCreated = "created"
	// memoLaunchType is the launch type that it has had, and memoImplied the one that its providers stand for.
	memoLaunchType, memoImplied = "launchType", "impliedLaunchType"
	// memoNamespace is a namespace as it was last declared, and memoNamespaceARN as ECS read that back.
	memoNamespace, memoNamespaceARN = "namespace", "namespaceArn"
	// memoRevision marks a service that has had a property which only its revision shows.
	memoRevision = "revision"
	// memoPinned marks a service whose template has given a platform version by number, until LATEST is sent.
	memoPinned = "pinned"
	// memoUnbalanced marks a service whose rebalancing was turned off to make way for another change.
	memoUnbalanced = "unbalanced"

	// memoPrimary is the primary deployment before a write, and memoDoubted when that write was first in doubt.
	memoPrimary, memoDoubted = "primary", "doubted"
	// memoGoal is the digest of what was desired before a write, and memoHeard the time of the last event then.
	memoGoal, memoHeard = "goal", "heard"
	// memoLost is a deployment that has failed since a write whose reply was lost.
	memoLost = "lost"
	// memoLatest is the primary deployment at the last read.
	memoLatest = "latest"
	// memoAwaited is the unfinished deployment that a write depends on, with when it started and what it runs.
	memoAwaited, memoAwaitedAt, memoAwaitedDefinition = "awaited", "awaitedAt", "awaitedDefinition"
	// memoScaled marks a write that set the count.
	memoScaled = "scaled"
	// memoExcused is a deployment that had failed before a rollback, which cannot mend it.
	memoExcused = "excused"
)

// notes is a memo that is being edited.
type notes resource.Memo

func notesOf(r resource.Resource) notes {
	n := notes{}
	maps.Copy(n, r.Memo)
	return n
}

func (n notes) set(key, value string) {
	if n[key] = value; value == "" {
		delete(n, key)
	}
}

func (n notes) mark(key string, on bool) {
	if delete(n, key); on {
		n[key] = "yes"
	}
}

func (n notes) setTime(key string, at time.Time) { n[key] = strconv.FormatInt(at.UnixMilli(), 10) }

// since is how far a time is after the one under a key, and 0 if none is there.
func (n notes) since(key string, at time.Time) time.Duration {
	noted, err := strconv.ParseInt(n[key], 10, 64)
	if err != nil {
		return 0
	}
	return time.Duration(at.UnixMilli()-noted) * time.Millisecond
}

// meet notes a service that has just been created, or is seen for the first time.
func (n notes) meet(service types.Service, desired tree.Map) {
	n.setTime(memoCreated, aws.ToTime(service.CreatedAt))
	n.mark(memoScaled, true)
	n.bindNamespace(service, desired)
	n.await(primaryOf(service))
}

func (n notes) await(deployment types.Deployment) {
	maps.DeleteFunc(n, func(key, _ string) bool { return strings.HasPrefix(key, memoAwaited) })
	if deployment.RolloutState == types.DeploymentRolloutStateInProgress {
		n[memoAwaited], n[memoAwaitedDefinition] = aws.ToString(deployment.Id), aws.ToString(deployment.TaskDefinition)
		n.setTime(memoAwaitedAt, aws.ToTime(deployment.CreatedAt))
	}
}

// bindNamespace keeps what a namespace's name stands for, since its ARN holds only an id.
func (n notes) bindNamespace(service types.Service, declared tree.Map) {
	if connect := primaryOf(service).ServiceConnectConfiguration; connect != nil {
		n.set(memoNamespace, tree.Text(declared, namespaceKey))
		n.set(memoNamespaceARN, aws.ToString(connect.Namespace))
	}
}

// nameNamespace puts a name in place of the live ARN, unless the template gives that ARN. One that has dropped
// or changed the namespace may be rolled back to its name.
func (n notes) nameNamespace(live, desired tree.Map) {
	arn := tree.Text(live, namespaceKey)
	if arn != tree.Text(desired, namespaceKey) && arn != "" && arn == n[memoNamespaceARN] && n[memoNamespace] != "" {
		tree.Set(live, tree.ParsePath(namespaceKey), n[memoNamespace])
	}
}

// update brings the notes up to date with a read of the live service.
func (n notes) update(r resource.Resource, live Live) {
	primary := primaryOf(live.service)
	switch {
	case n[memoCreated] == "":
		n.meet(live.service, r.Desired)
	case !r.Awaited, r.Unsure && n[memoAwaited] == "":
		n.await(primary)
	}
	n.set(memoLatest, aws.ToString(primary.Id))
	n.followDoubt(r, live.service)
	n.followChoices(r.Desired, live.Properties)
	switch {
	case live.service.LaunchType != "":
		n[memoLaunchType] = string(live.service.LaunchType)
	case onFargate(live.Properties):
		n[memoImplied] = "FARGATE"
	default:
		n[memoImplied] = "EC2"
	}
	if declaresRevision(r.Desired) {
		n.mark(memoRevision, true)
	}
	if version := r.Desired[platformKey]; version != nil && version != latestPlatform {
		n.mark(memoPinned, true)
	} else if version := live.Properties[platformKey]; version == nil || version == latestPlatform {
		delete(n, memoPinned)
	}
}

// followDoubt keeps what a service was like before a write, and looks for the trace of one whose reply was lost.
// Once ECS has rolled that write back, only the events show it.
func (n notes) followDoubt(r resource.Resource, service types.Service) {
	delete(n, memoLost)
	if !r.Unsure {
		n.set(memoPrimary, n[memoLatest])
		n.set(memoGoal, tree.Digest(r.Desired))
		n.setTime(memoHeard, time.Unix(0, 0))
		if len(service.Events) > 0 {
			n.setTime(memoHeard, aws.ToTime(service.Events[0].CreatedAt))
		}
		delete(n, memoDoubted)
		return
	}
	if n[memoDoubted] == "" {
		n.setTime(memoDoubted, time.Now())
	}
	if n[memoGoal] != tree.Digest(r.Desired) {
		return
	}
	for _, event := range service.Events {
		if id := failedIn(event); id != "" && id != n[memoPrimary] && n.since(memoHeard, aws.ToTime(event.CreatedAt)) > 0 {
			n[memoLost] = id
		}
	}
}

// namePlatform puts LATEST in place of the number that ECS has resolved it to.
func (n notes) namePlatform(live tree.Map) {
	if live[platformKey] != nil && n[memoPinned] == "" {
		live[platformKey] = latestPlatform
	}
}

func declaresRevision(properties tree.Map) bool {
	return slices.ContainsFunc(revisionKeys, func(key string) bool { return properties[key] != nil })
}
