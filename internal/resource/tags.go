package resource

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mooring/mooring/internal/tree"
)

// maxOwnTags leaves room for Mooring's two among the 50 that AWS and Azure take.
const maxOwnTags = 48

// tagsToObject turns a list of Key and Value into an object, in which each tag has a path of its own.
func tagsToObject(properties tree.Map) (faults tree.Faults) {
	if list, ok := properties["Tags"].([]any); ok {
		tags := tree.Map{}
		for i, item := range list {
			key, known := tree.At[string](item, "Key")
			if !known {
				if _, isObject := item.(tree.Map); isObject && !tree.Has(item, "Key") {
					faults = append(faults, tree.Fault{Path: tree.Path{"Tags"}.Index(i), Cause: "has no Key"})
				}
				continue
			}
			value, given := tree.Get(item, tree.Path{"Value"})
			if !given {
				value = ""
			}
			if earlier, repeated := tags[key]; repeated && tree.Known([]any{earlier, value}) && tree.JSON(earlier) != tree.JSON(value) {
				faults = append(faults, tree.Fault{Path: tree.Path{"Tags"}.Index(i), Cause: fmt.Sprintf("gives the tag %q a second value", key)})
			}
			tags[key] = value
		}
		properties["Tags"] = tags
	}
	return faults
}

// readTags leaves all of a resource's own tags in one object.
func (k *Kind) readTags(properties tree.Map) tree.Faults {
	faults := tagsToObject(properties)
	if k.GatherTags != nil {
		faults = append(faults, k.GatherTags(properties)...)
	}
	for _, key := range []string{TagStackID, TagLogicalID} {
		if _, set := tree.Get(properties, tree.Path{"Tags", key}); set {
			faults = append(faults, tree.Faultf("Tags", "the tag %q is Mooring's own", key))
		}
	}
	return faults
}

// Inherits reports whether one of the stack's tags goes on to resources of this kind.
func (k *Kind) Inherits(key, value string) bool {
	return !ReservedTag(key) && (k.InheritsTag == nil || k.InheritsTag(key, value))
}

// ReservedTag reports whether a key is one of those that AWS and Mooring keep for themselves.
func ReservedTag(key string) bool {
	return strings.HasPrefix(strings.ToLower(key), "aws:") || strings.HasPrefix(key, "mooring:")
}

// HasTag reports whether the API would take a key for one of the tags.
func (k *Kind) HasTag(tags tree.Map, key string) bool {
	return tags[key] != nil || k.TagsIgnoreCase && slices.ContainsFunc(tree.Keys(tags), func(own string) bool { return strings.EqualFold(own, key) })
}

// HasTags reports whether tags include every wanted one, with its value.
func HasTags(tags, wanted map[string]string) bool {
	for key, value := range wanted {
		if found, ok := tags[key]; !ok || found != value {
			return false
		}
	}
	return true
}

// TagList gives tags in an SDK's own type, sorted by key.
func TagList[T any](tags map[string]string, tag func(key, value *string) T) (list []T) {
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		list = append(list, tag(&key, new(tags[key])))
	}
	return list
}

// TagTree is tags in the form that Observe reports them under Tags.
func TagTree(tags map[string]string) tree.Map {
	object := make(tree.Map, len(tags))
	for key, value := range tags {
		object[key] = value
	}
	return object
}

// DesiredTags are the tags that a resource is to be created with.
func (r Resource) DesiredTags() map[string]string {
	object, _ := r.Desired["Tags"].(tree.Map)
	tags := make(map[string]string, len(object))
	for key, value := range object {
		tags[key], _ = value.(string)
	}
	return tags
}

// Tags are the tags that an update sets, and the keys that it removes.
func (u Update) Tags() (set map[string]string, removed []string) {
	set = map[string]string{}
	for _, change := range u.Changes {
		if len(change.Path) != 2 || change.Path[0] != "Tags" {
			continue
		}
		if value, ok := change.To.(string); ok {
			set[change.Path[1]] = value
		} else {
			removed = append(removed, change.Path[1])
		}
	}
	return set, removed
}
