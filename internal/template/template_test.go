package template_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/mooring/mooring/internal/template"
	"github.com/mooring/mooring/internal/tree"
)

func parse(t *testing.T, source string) *template.Template {
	t.Helper()
	parsed, err := template.Parse("t", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func utf16Of(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestEverySpellingGivesTheSameProperties(t *testing.T) {
	const clean = "Resources:\n  A:\n    Type: T\n    Properties:\n      V: 1.40\n      Id: 012345678901\n      B: true\n      S: a/😀\n"
	want := tree.Map{"V": "1.40", "Id": "012345678901", "B": "true", "S": "a/😀"}
	for name, source := range map[string]string{
		"clean":             clean,
		"mark and CRLF":     "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":            utf16Of(clean),
		"document markers":  "---\n" + clean + "---\n",
		"YAML 1.1 boolean":  strings.Replace(clean, "true", "Yes", 1),
		"anchors and merge": "Metadata: [&a {V: 1.40, B: false}, &b {V: 2, S: a/😀}, &id 012345678901]\nResources: {A: {Type: T, Properties: {<<: [*a, *b], B: on, Id: *id}}}",
		"JSON with tabs":    "\uFEFF\t{\r\n\t\"Resources\"\n:\t{\"A\": {\"Type\": \"T\", \"Properties\": {\"V\": 1.40, \"Id\": \"012345678901\", \"B\": true, \"S\": \"a\\/\\ud83d\\ude00\"}}}}",
	} {
		t.Run(name, func(t *testing.T) {
			parsed := parse(t, source)
			got, err := parsed.Evaluator(template.Offline{}).Properties(parsed.Resources[0])
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Error(err, diff)
			}
		})
	}
}

func TestAFaultyFileIsRefusedWithItsPlace(t *testing.T) {
	var aliases strings.Builder
	aliases.WriteString("l0: &l0 [x, x, x, x, x, x, x, x, x, x]\n")
	for i := 1; i < 12; i++ {
		fmt.Fprintf(&aliases, "l%d: &l%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*l%d,", i-1), 10))
	}
	members := func(count int) string {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, "K%d: v, ", i)
		}
		return "{" + text.String() + "}"
	}
	for _, c := range []struct{ source, want string }{
		{"# nothing\n", "t: the template is empty"},
		{"Description: x", "t:1:1: the template has no Resources section"},
		{"Resources:\n  A: {Type: T}\n  A: {Type: U}", `t:3:3: duplicate key "A", first on line 2`},
		{"{\"Resources\": {\n\t\"é\": {}, \"é\": {}}}", `t:2:11: duplicate key "é", first on line 2`},
		{"{\"Resources\": {},\n}", "t:2:1: invalid JSON"},
		{"{", "t:1:1: invalid JSON"},
		{"Resources:\n  A:\n    Type: a\n    Properties:\n      B: c\n     D: e\n  F: g\n", "t:6: invalid YAML"},
		{"Resources:\n  A: [\n    a]\n  B: 'open\n  C: d\n", "t:4: invalid YAML"},
		{"Resources:\n  A: b\n  C: *nowhere\n  D: e", "t:3: invalid YAML"},
		{"Resources:\n  Policies: [*]", "line 2 has a bare *"},
		{"Resources:\n  A: !ImportValue !Sub b", "line 2 has two short forms in a row"},
		{"Resources:\n\tA: b", "t:2: invalid YAML"},
		{"Resources:\n\tA: b", "line 2 is indented with a tab"},
		{"```yaml\nResources: {}\n```", "line 1 is a Markdown fence"},
		{"Resources:\n  A:\n    Type:\u00a0T", "line 3 has a no-break space"},
		{"{\n // why\n}", "line 2 is a comment"},
		{"Resources:\n  A: {}", `t:2:3: resource "A" has no Type`},
		{"Resources: []", "t:1:12: Resources must be a map"},
		{"Resources: {<<: x}", "t:1:17: only maps can be merged"},
		{"Resources: {}\n---\nResources: {}", "t:2:1: a second YAML document"},
		{"a: {{resolve:ssm:x}}", "t:1:5: a key must be text"},
		{"a: " + strings.Repeat("[", 70) + strings.Repeat("]", 70), "t:1:68: the template nests deeper than 64"},
		{`{"a":` + strings.Repeat("[", 70) + strings.Repeat("]", 70) + "}", "t:1:70: the template nests deeper than 64"},
		{"Resources: " + members(20_001), "t:1:1: Resources has 20001 members, and the limit is 20000"},
		{"Resources: {}\nMappings: {M: {row: " + members(50_001) + "}}", "t:2:12: the mappings hold more than 50000 values"},
		{"a: &a [*a]", "t:1:8: the template nests deeper than 64"},
		{aliases.String(), "more than 250000 values"},
		{"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 20) + "]", "expands to more than 16 MiB"},
		{"a: [" + strings.Repeat("x,", 1<<19) + "]", "too dense"},
		{`{"a": [` + strings.Repeat("1,", 1<<19) + "1]}", "more than 250000 values"},
		{"a: &a !Sub " + strings.Repeat("${P}", 10_000) + "\nb: [" + strings.Repeat("*a,", 20) + "]", "more than 250000 values"},
		{"Resources: {}\nDescription: caf\xe9", "t:2: this line is not UTF-8"},
		{strings.Repeat("#", template.MaxSize+1), "t: the template is larger than 2 MiB"},
	} {
		if _, err := template.Read("t", strings.NewReader(c.source)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

// partial knows the region and the parameters that have a default.
type partial struct{ template.Offline }

func (partial) Pseudo(string) any { return "eu-west-1" }

func (partial) Parameter(p template.Parameter) any {
	if p.Default == nil {
		return tree.Unknown{}
	}
	return *p.Default
}

const preamble = `
Parameters:
  Env: {Type: String, Default: prod}
  Open: {Type: String}
  Ports: {Type: CommaDelimitedList, Default: "80, 443"}
Mappings:
  Sizes: {prod: {Count: 3, Loop: !FindInMap [Sizes, prod, Loop]}}
Conditions:
  Prod: !Equals [!Ref Env, prod]
  Dev: !Not [{Condition: Prod}]
  Maybe: !Equals [!Ref Open, x]
  Never: !And [!Condition Maybe, !Condition Dev]
  Always: !Or [!Condition Maybe, !Condition Prod]
  Perhaps: !And [!Condition Maybe, !Condition Prod]
  Loop: !Not [!Condition Loop]
Resources:
  B: {Type: T}
  C: {Type: T}
  D: {Type: T}
  Absent: {Type: T, Condition: Dev}
  A:
    Type: T
    Properties:
      X: `

func evaluate(t *testing.T, expression string) (any, error) {
	t.Helper()
	parsed := parse(t, preamble+expression)
	resource, _ := parsed.Resource("A")
	properties, err := parsed.Evaluator(partial{}).Properties(resource)
	return properties["X"], err
}

func TestFunctions(t *testing.T) {
	unknown := tree.Unknown{}
	for expression, want := range map[string]any{
		`!Ref Ports`:                                []any{"80", "443"},
		`{Ref: Env}`:                                "prod",
		`!Ref AWS::NoValue`:                         nil,
		`[a, !Ref AWS::NoValue, "no"]`:              []any{"a", "no"},
		`{Condition: Prod}`:                         tree.Map{"Condition": "Prod"},
		`!Sub "${Env}-${AWS::Region}-${!Env}"`:      "prod-eu-west-1-${Env}",
		`!Sub ["${Env}${N}", {Env: x, N: 1.0}]`:     "x1.0",
		`!Join [-, !Split [",", "a,b"]]`:            "a-b",
		`!Select [1, !GetAZs ""]`:                   "eu-west-1b",
		`!Select [0, [a, !Ref Open]]`:               "a",
		`!FindInMap [Sizes, !Ref Env, Count]`:       "3",
		`!FindInMap [Sizes, x, y, DefaultValue: 7]`: "7",
		`!Base64 hi`:                                "aGk=",
		`!Cidr [10.0.0.0/16, 2, 8]`:                 []any{"10.0.0.0/24", "10.0.1.0/24"},
		`!Cidr ["2001:db8::/56", 2, 64]`:            []any{"2001:db8::/64", "2001:db8:0:1::/64"},
		`!If [Dev, !Ref Nowhere, b]`:                "b",
		`!If [Never, a, b]`:                         "b",
		`!If [Always, a, b]`:                        "a",
		`!If [Perhaps, a, b]`:                       unknown,
		`!Sub "a${B.Arn}"`:                          unknown,
		`!Join ["", [a, !GetAtt B.Arn]]`:            unknown,
		`!Select [0, !Ref Open]`:                    unknown,
		`!FindInMap [Sizes, !Ref Open, Count]`:      unknown,
		`{K: !ImportValue x, L: 1}`:                 tree.Map{"K": unknown, "L": "1"},
	} {
		got, err := evaluate(t, expression)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v %s", expression, err, diff)
		}
	}
}

func TestAFaultyFunctionNamesItsCause(t *testing.T) {
	doubling := "xxxxxxxx"
	for range 12 {
		doubling = `!Sub ["${a}${a}${a}${a}${a}${a}${a}${a}", {a: ` + doubling + `}]`
	}
	for expression, want := range map[string]string{
		`!Ref Nowhere`:                   `t:24:10: the template has no resource or parameter "Nowhere"`,
		`!GetAtt B`:                      "takes a resource and an attribute",
		`!Reff B`:                        `"Fn::Reff" is not an intrinsic function`,
		`!If [Prod, a]`:                  "Fn::If takes a list of 3",
		`!If [Loop, a, b]`:               `condition "Loop" depends on itself`,
		`!Select [2, [a]]`:               "has no index 2",
		`!Join [",", [[a]]]`:             "item 0 is not text",
		`!Sub "${Ports}"`:                `variable "Ports" is not text`,
		`!Cidr [10.0.0.0/24, 2, 8]`:      "has no room",
		`!FindInMap [Sizes, dev, Count]`: `no mapping "Sizes.dev.Count"`,
		`!FindInMap [Sizes, prod, Loop]`: "too deeply",
		`null`:                           "cannot hold null",
		doubling:                         "produce more than 24 MiB",
	} {
		if _, err := evaluate(t, expression); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", expression, err, want)
		}
	}
}

func TestAParameterIsHeldToItsConstraints(t *testing.T) {
	for _, c := range []struct{ declared, sound, faulty, want string }{
		{"Type: String, AllowedValues: [dev, prod]", "dev", "test", "be one of dev, prod"},
		{"Type: CommaDelimitedList, AllowedValues: [a, b]", "a, b", "a,c", "be one of a, b"},
		{"Type: Number", "1.5", "two", "be a number"},
		{"Type: Number, MinValue: 1", "1", "0", "have a value of at least 1"},
		{"Type: String, MaxLength: 2", "éé", "abc", "have a length of at most 2"},
		{"Type: String, AllowedPattern: 'a|b'", "b", "ab", "match a|b"},
		{"Type: String, AllowedPattern: '(?!a).*', MinLength: 1", "b", "", "have a length of at least 1"},
	} {
		p := parse(t, "Resources: {}\nParameters: {P: {"+c.declared+"}}").Parameters[0]
		if sound, faulty := p.Check(c.sound), p.Check(c.faulty); sound != nil || faulty == nil || faulty.Error() != "parameter P must "+c.want {
			t.Errorf("%s: got %v and %v", c.declared, sound, faulty)
		}
	}
}

func TestDependencies(t *testing.T) {
	for expression, want := range map[string]string{
		`[!Ref B, !GetAtt C.A.B, !Ref Env, !Ref AWS::Region]`: "[B C] <nil>",
		`!Sub ["${B.Arn}${C}${!D}", {C: x}]`:                  "[B] <nil>",
		`{"Fn::GetAtt": [C, !Ref B]}`:                         "[B C] <nil>",
		`!If [Prod, !Ref B, !Ref Absent]`:                     "[B] <nil>",
		`!If [Maybe, !Ref B, !Ref C]`:                         "[B C] <nil>",
		"x\n    DependsOn: D":                                 "[D] <nil>",
		"x\n    DependsOn: [D, E]":                            `[] t:25:20: the template has no resource "E"`,
		`!Ref Absent`:                                         `[] t:24:10: resource "Absent" is left out, since condition "Dev" is false`,
	} {
		parsed := parse(t, preamble+expression)
		resource, _ := parsed.Resource("A")
		if got := fmt.Sprint(parsed.Evaluator(partial{}).Dependencies(resource.Entry)); got != want {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	}
}

func FuzzNoTemplatePanics(f *testing.F) {
	f.Add(preamble + `!Sub ["${a}${B.Arn}", {a: !Select [0, !Cidr [10.0.0.0/16, 2, 8]]}]`)
	f.Add(`{"Resources": {"A": {"Type": "T", "Properties": {"X": {"Fn::GetAtt": ["A", "B"]}}}}}`)
	f.Fuzz(func(_ *testing.T, source string) {
		parsed, err := template.Parse("t", []byte(source))
		if err != nil {
			return
		}
		e := parsed.Evaluator(partial{})
		for _, resource := range parsed.Resources {
			_, _ = e.Properties(resource)
			_, _ = e.Dependencies(resource.Entry)
		}
	})
}
