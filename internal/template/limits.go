package template

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// Limits, all above what CloudFormation itself accepts.
const (
	// MaxSize is the most bytes in a file.
	MaxSize = 2 << 20
	// MaxDepth is the deepest nesting of maps and lists.
	MaxDepth = 64
	// maxValues and maxExpanded bound the values and the text of a template with its aliases written out.
	maxValues   = 250_000
	maxExpanded = 16 << 20
	// maxMembers bounds one section, and maxCells all the mappings. Each of those costs far more than its values.
	maxMembers = 20_000
	maxCells   = 50_000
	// placeholderValues is how many values a ${Name} counts as.
	placeholderValues = 3
	// maxMarks bounds what the YAML parser, which has no limit of its own, is given to build.
	maxMarks = 150_000

	// maxWork bounds what one evaluator produces, since functions can multiply text without any alias.
	// Each value counts nodeCost besides its text, and a map mapCost more.
	maxWork  = 24 << 20
	nodeCost = 32
	mapCost  = 320
	// maxEffort bounds the work of all the cases that a template's conditions make.
	maxEffort = 10 * maxWork
)

// marks counts the punctuation that can start a value or a comment. Each makes at most two nodes.
func marks(source []byte) (count int) {
	for i, c := range source {
		switch c {
		case ',', '[', '{', '?', '#':
			count++
		case ':', '-':
			// Inside a word, as in an ARN, they are only text.
			if i == 0 || i+1 == len(source) || !inWord(source[i-1]) || !inWord(source[i+1]) {
				count++
			}
		}
	}
	return count
}

func inWord(c byte) bool {
	return c == ':' || '0' <= c && c <= '9' || 'A' <= c && c <= 'Z' || 'a' <= c && c <= 'z'
}

// checker walks a template as if its aliases were written out, so that no later walk needs limits of its own.
type checker struct {
	*Template
	values, size int
}

// check takes the outermost alias that led to node, if one did.
func (c *checker) check(node *yaml.Node, depth int, via *yaml.Node) error {
	if via == nil && node.Kind == yaml.AliasNode {
		via = node
	}
	blame := node
	if via != nil {
		blame = via
	}
	node = resolve(node)
	c.values, c.size = c.values+1+placeholderValues*strings.Count(node.Value, "${"), c.size+len(node.Value)
	switch {
	case c.values > maxValues:
		return c.tooMany(blame)
	case c.size > maxExpanded:
		return c.Errorf(blame, "the template expands to more than %d MiB", maxExpanded>>20)
	case depth > MaxDepth:
		return c.tooDeep(blame)
	}
	for _, child := range node.Content {
		if err := c.check(child, depth+1, via); err != nil {
			return err
		}
	}
	if via == nil && node.Kind == yaml.MappingNode {
		return c.checkKeys(node)
	}
	return nil
}

func (t *Template) tooMany(node *yaml.Node) error {
	return t.Errorf(node, "the template has more than %d values, with any aliases written out", maxValues)
}

func (t *Template) tooDeep(node *yaml.Node) error {
	return t.Errorf(node, "the template nests deeper than %d levels", MaxDepth)
}

func (c *checker) checkKeys(node *yaml.Node) error {
	seen := map[string]*yaml.Node{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := resolve(pair[0])
		switch first := seen[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			return c.Errorf(pair[0], "a key must be text; quote a value that starts with {{")
		case first != nil:
			return c.Errorf(pair[0], "duplicate key %q, first on line %d", key.Value, first.Line)
		case isMerge(key) && slices.ContainsFunc(OneOrMany(pair[1]), func(n *yaml.Node) bool { return n.Kind != yaml.MappingNode }):
			return c.Errorf(pair[1], "only maps can be merged with <<")
		}
		seen[key.Value] = pair[0]
	}
	return nil
}

// enter counts a level of nesting, which mappings and conditions can add to without bound.
func (e *Evaluator) enter(node *yaml.Node) error {
	if e.depth++; e.depth > 16*MaxDepth {
		return e.template.Errorf(node, "mappings or conditions refer to each other too deeply")
	}
	return e.spend(node, nodeCost+len(node.Value))
}

func (e *Evaluator) spend(node *yaml.Node, size int) error {
	e.work, *e.effort = e.work+size, *e.effort+size
	switch {
	case e.work > maxWork:
		return e.template.Errorf(node, "the template's functions produce more than %d MiB", maxWork>>20)
	case *e.effort > maxEffort:
		return e.template.Errorf(node, "the template's conditions make too many cases to check")
	}
	return nil
}

func (e *Evaluator) exhausted() bool { return e.work > maxWork || *e.effort > maxEffort }
