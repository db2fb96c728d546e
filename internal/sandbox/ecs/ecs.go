// Package ecs simulates Amazon ECS: clusters, capacity providers, task definitions, services, tasks and tags.
//
// A cluster must be created. A capacity provider or task definition that it was never told of is taken to exist.
//
// A service's rollout fails if an image of its task definition is tagged :broken (its tasks never start) or
// :unhealthy (they run, then fail their health checks). A family that was never registered has such an image
// if its name contains that word.
package ecs

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/mooring/mooring/internal/sandbox/world"
)

// Options shape the service. The zero value works.
type Options struct {
	// Settle is how long a cluster's attachments take to update: 300 ms by default.
	Settle time.Duration
	// Rollout is how long a service's deployment takes: a second by default. Scaling and draining take half of it.
	Rollout time.Duration

	brokenImages bool
}

// ECS is the service, in every account and region.
type ECS struct {
	regions world.Regional[region]
	world   *world.World
}

// region is what one account holds in one region.
type region struct {
	world.Scope
	world     *world.World
	options   Options
	clusters  map[string]*cluster
	providers map[string]*capacityProvider
	families  map[string]*family
	// tags has an entry, by ARN, for everything that can be tagged.
	tags map[string]map[string]string
	// namespaces are the names of Cloud Map's, by ARN.
	namespaces map[string]string
}

// The documented token buckets.
var (
	clusterModify    = world.Bucket{Name: "cluster modify", Burst: 20, PerSecond: 1}
	clusterRead      = world.Bucket{Name: "cluster read", Burst: 50, PerSecond: 20}
	providerModify   = world.Bucket{Name: "capacity provider modify", Burst: 10, PerSecond: 1}
	providerRead     = world.Bucket{Name: "capacity provider read", Burst: 50, PerSecond: 20}
	definitionModify = world.Bucket{Name: "task definition modify", Burst: 20, PerSecond: 1}
	definitionRead   = world.Bucket{Name: "task definition read", Burst: 50, PerSecond: 20}
	resourceModify   = world.Bucket{Name: "cluster resource modify", Burst: 100, PerSecond: 40}
	resourceRead     = world.Bucket{Name: "cluster resource read", Burst: 100, PerSecond: 20}
	serviceModify    = world.Bucket{Name: "service modify", Burst: 50, PerSecond: 5}
	serviceRead      = world.Bucket{Name: "service read", Burst: 100, PerSecond: 20}
	revisionRead     = world.Bucket{Name: "service revision read", Burst: 50, PerSecond: 20}
	tagModify        = world.Bucket{Name: "tag modify", Burst: 20, PerSecond: 10}
	tagRead          = world.Bucket{Name: "tag read", Burst: 50, PerSecond: 20}
)

// New adds ECS to a world.
func New(w *world.World, options Options) *ECS {
	options.Rollout = cmp.Or(options.Rollout, time.Second)
	options.Settle = cmp.Or(options.Settle, 300*time.Millisecond)
	r := world.NewRegional(func(scope world.Scope) *region {
		return &region{
			Scope: scope, world: w, options: options,
			clusters: map[string]*cluster{}, providers: map[string]*capacityProvider{},
			families: map[string]*family{}, tags: map[string]map[string]string{}, namespaces: map[string]string{},
		}
	})
	w.Register(world.Service{Name: "ecs", Protocol: world.JSON11, Operations: map[string]world.Operation{
		"CreateCluster":               world.Write(world.Scoped(r, (*region).createCluster)).Limit(clusterModify),
		"DeleteCluster":               world.Write(world.Scoped(r, (*region).deleteCluster)).Limit(clusterModify),
		"DescribeClusters":            world.Read(world.Scoped(r, (*region).describeClusters)).Limit(clusterRead),
		"ListClusters":                world.Read(world.Scoped(r, (*region).listClusters)).Limit(clusterRead),
		"PutClusterCapacityProviders": world.Write(world.Scoped(r, (*region).putClusterCapacityProviders)).Limit(clusterModify),
		"CreateCapacityProvider":      world.Write(world.Scoped(r, (*region).createCapacityProvider)).Limit(providerModify),
		"DeleteCapacityProvider":      world.Write(world.Scoped(r, (*region).deleteCapacityProvider)).Limit(providerModify),
		"DescribeCapacityProviders":   world.Read(world.Scoped(r, (*region).describeCapacityProviders)).Limit(providerRead),
		"RegisterTaskDefinition":      world.Write(world.Scoped(r, (*region).registerTaskDefinition)).Limit(definitionModify),
		"DeregisterTaskDefinition":    world.Write(world.Scoped(r, (*region).deregisterTaskDefinition)).Limit(definitionModify),
		"DescribeTaskDefinition":      world.Read(world.Scoped(r, (*region).describeTaskDefinition)).Limit(definitionRead),
		"ListTaskDefinitions":         world.Read(world.Scoped(r, (*region).listTaskDefinitions)).Limit(definitionRead),
		"ListTaskDefinitionFamilies":  world.Read(world.Scoped(r, (*region).listFamilies)).Limit(definitionRead),
		"CreateService":               world.Write(world.Scoped(r, (*region).createService)).Limit(serviceModify),
		"UpdateService":               world.Write(world.Scoped(r, (*region).updateService)).Limit(serviceModify),
		"DeleteService":               world.Write(world.Scoped(r, (*region).deleteService)).Limit(serviceModify),
		"DescribeServices":            world.Read(world.Scoped(r, (*region).describeServices)).Limit(serviceRead),
		"ListServices":                world.Read(world.Scoped(r, (*region).listServices)).Limit(serviceRead),
		"DescribeServiceRevisions":    world.Read(world.Scoped(r, (*region).describeServiceRevisions)).Limit(revisionRead),
		"RunTask":                     world.Write(world.Scoped(r, (*region).runTask)).Limit(resourceModify),
		"StopTask":                    world.Write(world.Scoped(r, (*region).stopTask)).Limit(resourceModify),
		"ListTasks":                   world.Read(world.Scoped(r, (*region).listTasks)).Limit(resourceRead),
		"DescribeTasks":               world.Read(world.Scoped(r, (*region).describeTasks)).Limit(resourceRead),
		"TagResource":                 world.Write(world.Scoped(r, (*region).tagResource)).Limit(tagModify),
		"UntagResource":               world.Write(world.Scoped(r, (*region).untagResource)).Limit(tagModify),
		"ListTagsForResource":         world.Read(world.Scoped(r, (*region).listTagsForResource)).Limit(tagRead),
	}})
	return &ECS{regions: r, world: w}
}

const (
	active   = "ACTIVE"
	inactive = "INACTIVE"
	// maxBatch is how many resources one call describes or lists.
	maxBatch = 100
)

var validName = regexp.MustCompile(`^[\w-]{1,255}$`)

// failure is an item of a batch that could not be described.
type failure struct {
	ARN    string `json:"arn"`
	Reason string `json:"reason"`
}

func (r *region) missing(kind, reference string) failure {
	if !strings.HasPrefix(reference, "arn:") {
		reference = r.arn(kind, reference)
	}
	return failure{ARN: reference, Reason: "MISSING"}
}

func (r *region) arn(kind, name string) string { return r.ARN("ecs", kind+"/"+name) }

// name shortens an ARN of this scope. Any other ARN stays whole, and so finds nothing.
func (r *region) name(kind, reference string) string {
	return strings.TrimPrefix(reference, r.arn(kind, ""))
}

func invalid(format string, args ...any) error {
	return world.Errorf("InvalidParameterException", format, args...)
}

func clientError(format string, args ...any) error {
	return world.Errorf("ClientException", format, args...)
}

// paging is the part that listing requests share.
type paging struct {
	MaxResults *int
	NextToken  string
}

// page cuts sorted keys into pages of at most limit, which is also the default.
func (p paging) page(keys []string, limit int) (page []string, next string, err error) {
	size := *cmp.Or(p.MaxResults, &limit)
	if size < 1 || size > limit {
		return nil, "", invalid("maxResults must be between 1 and %d.", limit)
	}
	page, next, valid := world.Page(keys, p.NextToken, size)
	if !valid {
		return nil, "", invalid("Invalid nextToken.")
	}
	return append([]string{}, page...), next, nil
}
