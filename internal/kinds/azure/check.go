package azure

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mooring/mooring/internal/resource"
	"github.com/mooring/mooring/internal/tree"
)

// check holds a record to Azure's rules only. It may describe a service that ECS would refuse.
func check(properties tree.Map) (faults tree.Faults) {
	for _, rule := range []struct {
		key   string
		fault func(string) string
	}{{subscriptionKey, subscriptionFault}, {groupKey, groupFault}, {nameKey, nameFault}, {mirrorKey, mirrorFault}} {
		if text, known := properties[rule.key].(string); known && rule.fault(text) != "" {
			faults = append(faults, tree.Faultf(rule.key, "%s", rule.fault(text)))
		}
	}
	tags, _ := properties[tagsKey].(tree.Map)
	return append(faults, checkTags(tags)...)
}

func subscriptionFault(text string) string {
	pattern := strings.Map(func(r rune) rune {
		if strings.ContainsRune("0123456789abcdefABCDEF", r) {
			return '0'
		}
		return r
	}, text)
	if pattern != "00000000-0000-0000-0000-000000000000" {
		return "is not a UUID"
	}
	return ""
}

func groupFault(text string) string {
	return segmentFault(text, 90, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.()", r)
	})
}

// nameFault is written out because the specification's pattern uses lookahead.
func nameFault(text string) string {
	return segmentFault(text, 260, func(r rune) bool { return unicode.IsControl(r) || strings.ContainsRune(`<>%&?/#:\`, r) })
}

func segmentFault(text string, longest int, banned func(rune) bool) string {
	last, _ := utf8.DecodeLastRuneInString(text)
	switch {
	case text == "" || utf8.RuneCountInString(text) > longest:
		return fmt.Sprintf("must have 1 to %d characters", longest)
	case last == '.' || unicode.IsSpace(last):
		return "may not end in a dot or a space"
	}
	for _, r := range text {
		if banned(r) {
			return fmt.Sprintf("may not hold %q", r)
		}
	}
	return ""
}

func checkTags(tags tree.Map) (faults tree.Faults) {
	taken := map[string]string{resource.TagStackID: resource.TagStackID, resource.TagLogicalID: resource.TagLogicalID}
	for _, key := range tree.Keys(tags) {
		value, _ := tags[key].(string)
		cause := tagFault(key, value)
		if twin, repeated := taken[strings.ToLower(key)]; repeated {
			cause = fmt.Sprintf("is the same tag as %q, because Azure ignores case", twin)
		}
		if taken[strings.ToLower(key)] = key; cause != "" {
			faults = append(faults, tree.Fault{Path: tree.Path{tagsKey, key}, Cause: cause})
		}
	}
	return faults
}

func tagFault(key, value string) string {
	switch {
	case key == "" || utf8.RuneCountInString(key) > 512:
		return "an Azure tag's key must have 1 to 512 characters"
	case strings.ContainsAny(key, `<>%&\?/`) || strings.ContainsFunc(key, unicode.IsControl):
		return `an Azure tag's key may hold none of < > % & \ ? / and no control character; AWS tags go in Properties.AwsTags`
	case utf8.RuneCountInString(value) > 256:
		return "an Azure tag's value may have at most 256 characters"
	}
	return ""
}
