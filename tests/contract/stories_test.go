package contract

import (
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/mooring/mooring/internal/cloud"
	"github.com/mooring/mooring/internal/diff"
	"github.com/mooring/mooring/internal/resource"
	. "github.com/mooring/mooring/internal/sandbox/sandboxtest"
	"github.com/mooring/mooring/internal/sandbox/world"
	"github.com/mooring/mooring/internal/tree"
	"github.com/mooring/mooring/tests/fixtures"
)

// story is a resource that differs from its templates.
type story struct {
	// Made is what it is created with, and Edited what someone else makes of it.
	Made, Edited  tree.Map
	First, Second version
	// Adopted says that it is made before First. Otherwise First makes it.
	Adopted bool
	// Repaired says that drift is repaired, and not only reported.
	Repaired bool
}

// GoString is how a failure shows the story.
func (s story) GoString() string { return tree.JSON(s) }

// version is one of a story's templates.
type version struct {
	Properties tree.Map
	// LetGo are top-level properties that it leaves to others, by InitProvider or else by IgnoreChanges.
	LetGo    []string
	InitOnly bool
}

// placing are the properties that say which resource is meant, and how it is held.
var placing = []string{"Cluster", "ServiceName", "Sharing", "FarmId", "SubscriptionId", "ResourceGroupName", "Name", "Location"}

func stories(f fixtures.Fixture) *rapid.Generator[story] {
	return rapid.Custom(func(t *rapid.T) story {
		s := story{Made: f.Generator.Draw(t, "made"), Adopted: rapid.Bool().Draw(t, "adopted"), Repaired: rapid.Bool().Draw(t, "repaired")}
		first, other := s.Made, f.Generator.Draw(t, "other")
		if s.Adopted {
			first = blend(t, f, blend(t, f, s.Made, nil, false), other, true)
		}
		s.Edited = blend(t, f, s.Made, other, true)
		s.First = drawVersion(t, f, first, nil)
		s.Second = drawVersion(t, f, blend(t, f, first, f.Generator.Draw(t, "third"), rapid.Bool().Draw(t, "in place")), s.First.LetGo)
		return s
	})
}

// drawVersion lets go of a few properties, and of most of those that were let go before.
func drawVersion(t *rapid.T, f fixtures.Fixture, properties tree.Map, before []string) version {
	v := version{Properties: properties, InitOnly: rapid.Bool().Draw(t, "init only")}
	for _, key := range tree.Keys(properties) {
		// Tags that a template may write in two places are let go in neither.
		held := slices.Contains(placing, key) || f.Kind.GatherTags != nil && (key == "Tags" || tree.Has(properties, key+".TagSpecifications"))
		if rare := rapid.IntRange(0, 7).Draw(t, "let go") == 5; !held && rare != slices.Contains(before, key) {
			v.LetGo = append(v.LetGo, key)
		}
	}
	return v
}

// blend gives some paths the value that other has, or takes them out if it has none, as far as the result stays valid.
func blend(t *rapid.T, f fixtures.Fixture, properties, other tree.Map, inPlace bool) tree.Map {
	for _, path := range slices.Concat(pathsIn(nil, properties), pathsIn(nil, other)) {
		if path.Within(placing...) || rapid.IntRange(0, 3).Draw(t, path.String()) != 2 {
			continue
		}
		next := tree.Clone(properties)
		value, _ := tree.Get(other, path)
		tree.Set(next, path, tree.CloneValue(value))
		replaces := func(change diff.Change) bool {
			return f.Kind.Replaces(resource.Resource{Desired: properties}, change)
		}
		_, faults := f.Kind.Read(tree.Clone(next))
		valid := len(faults) == 0 && (f.Coherent == nil || f.Coherent(next))
		if valid && (!inPlace || !slices.ContainsFunc(f.Kind.Rules.Between(properties, next), replaces)) {
			properties = next
		}
	}
	return properties
}

func pathsIn(parent tree.Path, object tree.Map) (paths []tree.Path) {
	for _, key := range tree.Keys(object) {
		child, _ := object[key].(tree.Map)
		paths = append(append(paths, parent.Child(key)), pathsIn(parent.Child(key), child)...)
	}
	return paths
}

// template is a version with the story's Management.
func (s story) template(v version, externalName string) tree.Map {
	template, management := tree.Clone(v.Properties), tree.Map{"Drift": "Report"}
	if s.Repaired {
		management = tree.Map{"Allow": []any{"ScaleIn", "Redeploy"}}
	}
	if s.Adopted {
		management["ExternalName"] = externalName
	}
	for _, key := range v.LetGo {
		if v.InitOnly {
			tree.Set(management, tree.Path{"InitProvider", key}, template[key])
			delete(template, key)
		} else {
			management["IgnoreChanges"] = tree.List(v.LetGo)
		}
	}
	template["Management"] = management
	return template
}

// outsider reads and changes one resource as the operator, with no memory of what Mooring has done to it.
type outsider struct {
	*Harness
	f  fixtures.Fixture
	id string
}

func (o outsider) observe() (resource.Driver, resource.Resource, resource.Observation) {
	sessions := cloud.NewSessions(o.Settings, o.AWS)
	scope, err := sessions.Scope("", "")
	o.Check(err)
	session, err := sessions.Open(scope)
	o.Check(err)
	identity, err := o.f.Kind.Identify(scope, o.id, nil)
	o.Check(err)
	driver := o.f.Kind.Open(session)
	r := resource.Resource{Identity: identity, Scope: scope, Desired: o.f.Revealing, Seed: o.Hex(32), Token: o.Hex(32), Exists: true, Established: true}
	seen, err := driver.Observe(o.Context(), []resource.Resource{r})
	o.Check(err)
	o.Check(seen[0].Err)
	return driver, r, seen[0]
}

// read gives the live properties, without Mooring's tags.
func (o outsider) read() tree.Map {
	_, _, seen := o.observe()
	return o.withPlainTags(seen.Properties)
}

// withPlainTags leaves out Mooring's tags, and spells the others one way if the API takes any.
func (o outsider) withPlainTags(properties tree.Map) tree.Map {
	tags, _ := properties["Tags"].(tree.Map)
	plain := With(properties, tree.Map{"Tags": nil})
	for key, value := range tags {
		if o.f.Kind.TagsIgnoreCase {
			key = strings.ToLower(key)
		}
		if !strings.HasPrefix(key, "mooring:") {
			tree.Set(plain, tree.Path{"Tags", key}, value)
		}
	}
	return plain
}

// edit makes as much of some properties live as can change in place, unless the API refuses that.
func (o outsider) edit(properties tree.Map) error {
	driver, r, seen := o.observe()
	r.Desired = seen.Properties
	changes := o.f.Kind.Rules.Drift(properties, seen.Properties).Where(func(change diff.Change) bool { return !o.f.Kind.Replaces(r, change) })
	_, err := driver.Update(o.Context(), r, resource.Update{Changes: changes, Target: o.f.Kind.Rules.Target(r.Desired, seen.Properties, changes), Seen: seen})
	o.Pass(time.Minute)
	return err
}

// abandoned makes a resource that no stack has, and that the stack may adopt.
func abandoned(h *Harness, f fixtures.Fixture, properties tree.Map) outsider {
	o := outsider{h, f, f.Deploy(h, "earlier", properties, "Management: {DeletionPolicy: Orphan}")}
	h.Delete("earlier")
	h.Pass(time.Minute)
	if f.Kind.Tagged {
		h.Check(o.edit(tree.Map{"Tags": tree.Map{resource.TagAdoptable: stack}}))
	} else {
		fixtures.TagECS(h, world.Home.ARN("ecs", "cluster/"+o.id), map[string]string{resource.TagAdoptable: stack})
	}
	return o
}
