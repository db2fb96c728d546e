// Package template reads CloudFormation templates and evaluates their intrinsic functions.
//
// A template stays the yaml.Node tree that its author wrote, with positions, comments, anchors and short forms.
// [Entries], [Items] and [Intrinsic] read through that spelling without changing it.
package template

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// Position is a place in a template. Column is 0 when only the line is known.
type Position struct {
	File         string
	Line, Column int
}

func (p Position) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Error is a fault at a place in a template.
type Error struct {
	Position
	Cause string
}

func (e *Error) Error() string { return e.String() + ": " + e.Cause }

// Template is a parsed template. Its lists are in the order of the file.
type Template struct {
	File string
	// Document is the whole file.
	Document *yaml.Node
	// Source is its text, which positions count in.
	Source []byte
	// JSON tells which syntax the file has.
	JSON        bool
	Description string
	// Transformed says that a macro rewrites the template, so that it may refer to names that it does not declare.
	Transformed bool
	// Generates says that a section, or a member of one, holds Fn::ForEach or Fn::Transform. The lists lack those members.
	Generates  bool
	Parameters []Parameter
	Resources  []Resource
	Outputs    []Output
	// Looped are the resources that Fn::ForEach repeats, as they are written.
	Looped []Resource

	parameters map[string]Parameter
	resources  map[string]Resource
	conditions map[string]*yaml.Node
	mappings   map[[3]string]*yaml.Node
	cells      int
}

// Parameter is a declared parameter.
type Parameter struct {
	Entry
	Type string
	// Default is nil when there is none.
	Default       *string
	AllowedValues []string
	NoEcho        bool
}

// IsList reports whether Ref splits the parameter's value at commas.
func (p Parameter) IsList() bool {
	return strings.Contains(p.Type, "List<") || strings.Contains(p.Type, "CommaDelimitedList")
}

// Resource is a declared resource. Its Name is the logical id.
type Resource struct {
	Entry
	Type, Condition string
	// Properties is nil when there are none.
	Properties *yaml.Node
}

// Output is a declared output.
type Output struct {
	Entry
	Description, Condition string
}

// New reads the sections of a document that is within the limits.
func New(file string, document *yaml.Node) (*Template, error) {
	t := &Template{
		File: file, Document: document,
		parameters: map[string]Parameter{}, resources: map[string]Resource{},
		conditions: map[string]*yaml.Node{}, mappings: map[[3]string]*yaml.Node{},
	}
	return t, t.readSections(t.Root())
}

// Root is the map of the template's sections.
func (t *Template) Root() *yaml.Node { return resolve(t.Document.Content[0]) }

// Parameter finds a parameter by its name.
func (t *Template) Parameter(name string) (Parameter, bool) {
	parameter, declared := t.parameters[name]
	return parameter, declared
}

// Declares reports whether Ref takes a name.
func (t *Template) Declares(name string) bool {
	return t.resources[name].Key != nil || t.parameters[name].Key != nil || slices.Contains(pseudoParameters, name)
}

// Names lists all that Ref takes.
func (t *Template) Names() []string {
	return slices.Concat(slices.Sorted(maps.Keys(t.resources)), slices.Sorted(maps.Keys(t.parameters)), pseudoParameters)
}

// Resource finds a resource by its logical id.
func (t *Template) Resource(name string) (Resource, bool) {
	resource, declared := t.resources[name]
	return resource, declared
}

// Position is where a node starts.
func (t *Template) Position(node *yaml.Node) Position {
	return Position{File: t.File, Line: node.Line, Column: node.Column}
}

// Errorf describes a fault at a node.
func (t *Template) Errorf(node *yaml.Node, format string, args ...any) error {
	return &Error{Position: t.Position(node), Cause: fmt.Sprintf(format, args...)}
}

func (t *Template) readSections(root *yaml.Node) error {
	if Lookup(root, "Resources") == nil {
		return t.Errorf(root, "the template has no Resources section")
	}
	t.Description = Text(Lookup(root, "Description"))
	t.Transformed = Lookup(root, "Transform") != nil
	readers := map[string]func(Entry) error{
		"Parameters": t.readParameter, "Mappings": t.readMapping, "Conditions": t.readCondition,
		"Resources": t.readResource, "Outputs": t.readOutput,
	}
	for _, section := range Entries(root) {
		read := readers[section.Name]
		if read == nil || isNull(section.Value) {
			continue
		}
		if section.Value.Kind != yaml.MappingNode {
			return t.Errorf(section.Value, "%s must be a map", section.Name)
		}
		members := Entries(section.Value)
		if len(members) > maxMembers {
			return t.Errorf(section.Key, "%s has %d members, and the limit is %d", section.Name, len(members), maxMembers)
		}
		for _, entry := range members {
			if strings.HasPrefix(entry.Name, "Fn::") || section.Name != "Mappings" && Lookup(entry.Value, "Fn::Transform") != nil {
				t.Transformed, t.Generates = true, true
				if section.Name == "Resources" {
					t.readLoop(entry)
				}
			} else if err := read(entry); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *Template) readParameter(entry Entry) error {
	parameter := Parameter{Entry: entry, Type: Text(Lookup(entry.Value, "Type")), NoEcho: Text(Lookup(entry.Value, "NoEcho")) == "true"}
	if parameter.Type == "" {
		return t.Errorf(entry.Key, "parameter %q has no Type", entry.Name)
	}
	if value := Lookup(entry.Value, "Default"); value != nil {
		if value.Kind != yaml.ScalarNode {
			return t.Errorf(value, "the Default of parameter %q must be text", entry.Name)
		}
		parameter.Default = new(Text(value))
	}
	for _, value := range Items(Lookup(entry.Value, "AllowedValues")) {
		parameter.AllowedValues = append(parameter.AllowedValues, Text(value))
	}
	t.Parameters, t.parameters[entry.Name] = append(t.Parameters, parameter), parameter
	return nil
}

// anyRow stands for a row of a mapping that only deployment can choose.
const anyRow = "*"

func (t *Template) readMapping(mapping Entry) error {
	for _, row := range Entries(mapping.Value) {
		t.Transformed = t.Transformed || t.rewrites(row.Name)
		for _, cell := range Entries(row.Value) {
			if t.cells++; t.cells > maxCells {
				return t.Errorf(mapping.Key, "the mappings hold more than %d values", maxCells)
			}
			t.Transformed = t.Transformed || t.rewrites(cell.Name)
			t.mappings[[3]string{mapping.Name, row.Name, cell.Name}] = cell.Value
			t.mappings[[3]string{mapping.Name, anyRow, cell.Name}] = cell.Value
		}
	}
	return nil
}

func (t *Template) readCondition(entry Entry) error {
	t.conditions[entry.Name] = entry.Value
	return nil
}

func resourceOf(entry Entry) Resource {
	resource := Resource{Entry: entry, Type: Text(Lookup(entry.Value, "Type")), Condition: nameOf(Lookup(entry.Value, "Condition"))}
	if properties := Lookup(entry.Value, "Properties"); !isNull(properties) {
		resource.Properties = properties
	}
	return resource
}

func (t *Template) readLoop(loop Entry) {
	items := Items(loop.Value)
	if len(items) != 3 {
		return
	}
	for _, entry := range Entries(items[2]) {
		if strings.HasPrefix(entry.Name, "Fn::") {
			t.readLoop(entry)
		} else {
			t.Looped = append(t.Looped, resourceOf(entry))
		}
	}
}

func (t *Template) readResource(entry Entry) error {
	resource := resourceOf(entry)
	if resource.Type == "" {
		return t.Errorf(entry.Key, "resource %q has no Type", entry.Name)
	}
	t.Resources, t.resources[entry.Name] = append(t.Resources, resource), resource
	return nil
}

func (t *Template) readOutput(entry Entry) error {
	if Lookup(entry.Value, "Value") == nil {
		return t.Errorf(entry.Key, "output %q has no Value", entry.Name)
	}
	t.Outputs = append(t.Outputs, Output{
		Entry: entry, Description: Text(Lookup(entry.Value, "Description")), Condition: nameOf(Lookup(entry.Value, "Condition")),
	})
	return nil
}
