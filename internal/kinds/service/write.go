package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/mooring/mooring/internal/diff"
	"github.com/mooring/mooring/internal/resource"
)

const (
	// propagation is how long a role or a load balancer that has just been set up may be refused.
	propagation = 4 * time.Minute
	// settling is how long a service that is draining or deploying is waited for.
	settling = 20 * time.Minute
	// staleReads is how long a read may fail to show a write whose reply was lost.
	staleReads = 15 * time.Second
)

func (d driver) Create(ctx context.Context, r resource.Resource) (resource.Written, error) {
	at := locate(r.Address)
	input := ecs.CreateServiceInput{ClientToken: &r.Token, Tags: tagList(r.DesiredTags()), DesiredCount: aws.Int32(1)}
	if err := mapping().Fill(&input, r.Desired); err != nil {
		return resource.Written{}, err
	}
	if input.Cluster, input.ServiceName = &at.cluster, &at.name; isDaemon(r.Desired) {
		input.DesiredCount = nil
	}
	out, err := d.api().CreateService(ctx, &input)
	if resource.ErrorCode(err) == "ClusterNotFoundException" {
		err = resource.RetryFor(lag, err)
	}
	if err != nil {
		return resource.Written{}, failure("create", at, err)
	}
	n := notes{}
	n.meet(*out.Service, r.Desired)
	return resource.Written{Identity: r.Identity, Memo: resource.Memo(n)}, nil
}

func (d driver) Update(ctx context.Context, r resource.Resource, update resource.Update) (resource.Written, error) {
	at, n := locate(r.Address), notesOf(r)
	if n[memoLost] != "" && deploysDesired(r, update) {
		// The earlier attempt landed and failed. Its deployment is the one to report.
		n.await(types.Deployment{Id: new(n[memoLost]), RolloutState: types.DeploymentRolloutStateInProgress})
		return resource.Written{Memo: resource.Memo(n)}, nil
	}
	update.Target = n.withFormer(r, update)
	fields, force, err := d.plan(ctx, r, update)
	if err != nil {
		return resource.Written{}, failure("update", at, err)
	}
	untying := unties(update)
	if untying {
		delete(fields, "DeploymentController")
	}
	n.fitRebalancing(fields, update)
	input := ecs.UpdateServiceInput{Cluster: &at.cluster, Service: &at.name, ForceNewDeployment: force}
	if err := mapping().Fill(&input, fields); err != nil {
		return resource.Written{}, err
	}
	// Tags go first, so that the tasks of a new deployment inherit them.
	if err := d.retag(ctx, update); err != nil {
		return resource.Written{}, failure("tag", at, err)
	}
	n.mark(memoScaled, fields[countKey] != nil || r.Awaited && n[memoScaled] != "")
	if delete(n, memoExcused); update.RollingBack && update.Seen.Phase == resource.Failed {
		n.set(memoExcused, n[memoLatest])
	}
	if len(fields) == 0 && !force {
		return resource.Written{Memo: resource.Memo(n)}, nil
	}
	out, err := d.api().UpdateService(ctx, &input)
	if err != nil {
		return resource.Written{}, failure("update", at, err)
	}
	if untying {
		halfDone := resource.Verdict{Patience: resource.UntilDeadline, Unsure: true}
		return resource.Written{}, resource.WithVerdict(halfDone, failure("update", at, errors.New("it is giving up the features that need ECS's own controller")))
	}
	if n.await(primaryOf(*out.Service)); fields[connectKey] != nil {
		n.bindNamespace(*out.Service, fields)
	}
	if fields[platformKey] == latestPlatform {
		delete(n, memoPinned)
	}
	return resource.Written{Memo: resource.Memo(n)}, nil
}

// deploysDesired tells a write that deploys the template from one that undoes it or lets the service go.
func deploysDesired(r resource.Resource, update resource.Update) bool {
	undoes := func(change diff.Change) bool { return !rules().Shows(r.Desired, change) }
	return !update.RollingBack && slices.ContainsFunc(update.Changes, restarts) && !slices.ContainsFunc(update.Changes, undoes)
}

// retag removes before it adds, to stay within the limit.
func (d driver) retag(ctx context.Context, update resource.Update) (err error) {
	arn := update.Seen.Attributes["ServiceArn"]
	set, removed := update.Tags()
	if len(removed) > 0 {
		_, err = d.api().UntagResource(ctx, &ecs.UntagResourceInput{ResourceArn: &arn, TagKeys: removed})
	}
	if err == nil && len(set) > 0 {
		_, err = d.api().TagResource(ctx, &ecs.TagResourceInput{ResourceArn: &arn, Tags: tagList(set)})
	}
	return err
}

// Delete forces, which has ECS drain the tasks. Scaling to 0 first would race with a scaler.
func (d driver) Delete(ctx context.Context, r resource.Resource, _ resource.Observation) (resource.Written, error) {
	at := locate(r.Address)
	_, err := d.api().DeleteService(ctx, &ecs.DeleteServiceInput{Cluster: &at.cluster, Service: &at.name, Force: aws.Bool(true)})
	if gone := []string{"ClusterNotFoundException", "ServiceNotFoundException", "ServiceNotActiveException"}; err == nil || slices.Contains(gone, resource.ErrorCode(err)) {
		return resource.Written{}, nil
	}
	return resource.Written{}, failure("delete", at, err)
}

func tagList(tags map[string]string) []types.Tag {
	return resource.TagList(tags, func(key, value *string) types.Tag { return types.Tag{Key: key, Value: value} })
}

// transient are the refusals that clear by themselves. They have no code of their own.
var transient = []struct {
	text     string
	patience time.Duration
}{
	{"Unable to assume the service linked role", propagation},
	{"has the proper permissions", propagation},
	{"does not have an associated load balancer", propagation},
	{"not associated with the cluster", lag},
	// Only a stale read lets a new strategy go out unforced.
	{"you must force a new deployment", lag},
	{"still Draining", settling},
	{"while deployments are active", settling},
}

func failure(verb string, at location, err error) error {
	err = fmt.Errorf("%s ECS service %s in cluster %s: %w", verb, at.name, at.cluster, err)
	for _, refusal := range transient {
		if resource.ErrorCode(err) == "InvalidParameterException" && strings.Contains(err.Error(), refusal.text) {
			return resource.RetryFor(refusal.patience, err)
		}
	}
	return err
}

// forces reports whether the template asks for a deployment that has not been started yet. UpdateService takes
// no token, so after a lost reply only a new primary deployment shows that it has. A rollback returns to a nonce
// that has had its deployment.
func forces(r resource.Resource, update resource.Update) (bool, error) {
	n := notes(r.Memo)
	switch {
	case !asksToForce(update):
		return false, nil
	case r.Unsure && n[memoLatest] == n[memoPrimary] && n.since(memoDoubted, time.Now()) < staleReads:
		return false, resource.RetryFor(settling, errors.New("an earlier attempt may have forced a deployment that does not show yet"))
	}
	return !r.Unsure || n[memoLatest] == n[memoPrimary], nil
}
