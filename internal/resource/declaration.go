package resource

import (
	"encoding/json"
	"slices"

	"github.com/mooring/mooring/internal/tree"
	"github.com/mooring/mooring/schemas"
)

// Declaration is a resource's properties, read and found sound.
type Declaration struct {
	// Properties are the type's own, coerced, with InitProvider's values filled in and Tags as an object.
	Properties tree.Map
	// InitOnly are the paths that only InitProvider sets.
	InitOnly []tree.Path
	// Main are the properties without InitProvider's values.
	Main       tree.Map
	Management Management
}

var initPath = tree.Path{"Management", "InitProvider"}

// Read checks properties as a template gives them, and reports every fault together. The provider
// and the offline validator both use it, so it passes over values that are tree.Unknown.
func (k *Kind) Read(given tree.Map) (Declaration, tree.Faults) {
	main, faults := schemas.Check(k.Type, given)
	if main == nil {
		return Declaration{}, faults
	}
	initial, _ := tree.At[tree.Map](main, initPath.String())
	// What is required depends on Management, so nothing is missing until that is known.
	decided := !slices.ContainsFunc([]string{"Management", initPath.String(), "Management.Policies"}, func(path string) bool {
		_, unknown := tree.At[tree.Unknown](main, path)
		return unknown
	})
	declaration := Declaration{Management: readManagement(main)}
	faults = append(faults, k.checkManagement(declaration.Management)...)
	for _, key := range schemas.Envelope {
		delete(main, key)
	}
	if len(initial) > 0 {
		initial, faults = k.readInitial(main, initial, faults)
	}
	if k.Tagged {
		faults = slices.Concat(faults, k.readTags(main), under(initPath, k.readTags(initial)))
	}
	declaration.Main = main
	declaration.Properties, declaration.InitOnly = k.Rules.Fill(main, initial)
	if len(faults) == 0 {
		faults = k.checkRules(declaration.Properties)
	}
	if declaration.Management.takesExisting() || !decided {
		faults = slices.DeleteFunc(faults, ownMissing)
	}
	return declaration, schemas.Cut(faults)
}

func ownMissing(fault tree.Fault) bool { return fault.Missing && !fault.Path.Within("Management") }

// readInitial coerces InitProvider. A required property may be in either block.
func (k *Kind) readInitial(main, initial tree.Map, faults tree.Faults) (tree.Map, tree.Faults) {
	initial, initialFaults := schemas.Check(k.Type, initial)
	for _, key := range schemas.Envelope {
		if initial[key] != nil {
			initialFaults = append(initialFaults, tree.Faultf(key, "belongs in the main properties"))
		}
	}
	merged, _ := k.Rules.Fill(main, initial)
	_, mergedFaults := schemas.Check(k.Type, merged)
	return initial, slices.Concat(
		slices.DeleteFunc(faults, ownMissing),
		under(initPath, slices.DeleteFunc(initialFaults, ownMissing)),
		slices.DeleteFunc(mergedFaults, func(fault tree.Fault) bool { return !fault.Missing }),
	)
}

func (k *Kind) checkRules(properties tree.Map) (faults tree.Faults) {
	for _, reference := range k.References {
		name := reference.Property
		if reference.Required && properties[name] == nil && properties[name+"Ref"] == nil && properties[name+"Selector"] == nil {
			faults = append(faults, tree.Fault{Path: tree.Path{name}, Missing: true, Cause: "is required, unless " + name + "Ref or " + name + "Selector is given"})
		}
	}
	if tags, _ := properties["Tags"].(tree.Map); len(tags) > maxOwnTags {
		faults = append(faults, tree.Faultf("Tags", "has %d tags, and there is room for %d beside Mooring's two", len(tags), maxOwnTags))
	}
	if k.Check != nil {
		faults = append(faults, k.Check(properties)...)
	}
	return faults
}

// readManagement takes the settings that are known and well formed. The schema has reported the rest.
func readManagement(properties tree.Map) (management Management) {
	block, _ := properties["Management"].(tree.Map)
	for key, value := range block {
		if value == (tree.Unknown{}) && key == "ExternalName" {
			value = "(unknown)"
		}
		var trial Management
		setting := []byte(tree.JSON(tree.Map{key: value}))
		if tree.Known(value) && json.Unmarshal(setting, &trial) == nil {
			_ = json.Unmarshal(setting, &management)
		}
	}
	return management
}

func (k *Kind) checkManagement(m Management) tree.Faults {
	faults := m.Policies.check()
	for i, dotted := range m.IgnoreChanges {
		if cause, suggestion := k.checkIgnorable(tree.ParsePath(dotted)); cause != "" {
			faults = append(faults, tree.Fault{Path: tree.Path{"Management", "IgnoreChanges"}.Index(i), Cause: cause, Suggestion: suggestion})
		}
	}
	if m.Allows(Recreate) && !k.KeepsID && k.Lookup == nil {
		faults = append(faults, tree.Fault{
			Path:       tree.Path{"Management", "Allow"},
			Cause:      "Recreate does not apply: a new " + k.Noun + " would have an id that the stack cannot learn",
			Suggestion: "remove it; the stack's next update replaces a deleted one",
		})
	}
	return faults
}

func under(parent tree.Path, faults tree.Faults) tree.Faults {
	for i := range faults {
		faults[i].Path = slices.Concat(parent, faults[i].Path)
	}
	return faults
}
