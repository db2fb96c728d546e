package spotfleet

import (
	"encoding/base64"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/mooring/mooring/internal/tree"
)

const maxUserData = 16 << 10

// check applies the rules that EC2 documents, and leaves the rest to EC2.
func check(properties tree.Map) tree.Faults {
	config, known := properties[configKey].(tree.Map)
	if !known {
		return nil
	}
	faults := slices.Concat(checkLaunching(config), checkValidity(config))
	for path, specification := range items(properties, specificationsPath) {
		faults = slices.Concat(faults, checkUserData(path, specification), notBoth(path, specification, "InstanceType", "InstanceRequirements"))
		for i, tagged := range tree.Items[any](specification, "TagSpecifications") {
			if tree.Text(tagged, "ResourceType") == "spot-fleet-request" {
				faults = append(faults, tree.Fault{
					Path: path.Child("TagSpecifications").Index(i).Child("ResourceType"), Cause: "must be instance here", Suggestion: "the fleet's own tags go in Tags",
				})
			}
		}
	}
	for path, template := range items(properties, templatesPath) {
		faults = append(faults, checkTemplate(path, template)...)
	}
	return faults
}

// items yields the objects of a list that are known, with their paths.
func items(root tree.Map, dotted string) iter.Seq2[tree.Path, tree.Map] {
	return func(yield func(tree.Path, tree.Map) bool) {
		list, _ := tree.At[[]any](root, dotted)
		for i, item := range list {
			if object, known := item.(tree.Map); known && !yield(tree.ParsePath(dotted).Index(i), object) {
				return
			}
		}
	}
}

// given reports whether a property surely has a value. An unknown one may turn out to be AWS::NoValue.
func given(value any) bool {
	if list, isList := value.([]any); isList {
		return slices.ContainsFunc(list, given)
	}
	return value != nil && value != "" && value != tree.Unknown{}
}

func notBoth(path tree.Path, object tree.Map, one, other string) tree.Faults {
	if given(object[one]) && given(object[other]) {
		return tree.Faults{{Path: path.Child(other), Cause: "cannot be given together with " + one}}
	}
	return nil
}

func checkLaunching(config tree.Map) tree.Faults {
	faults := notBoth(tree.Path{configKey}, config, "LaunchSpecifications", "LaunchTemplateConfigs")
	if !filled(config["LaunchSpecifications"]) && !filled(config["LaunchTemplateConfigs"]) {
		faults = append(faults, tree.Fault{Path: tree.ParsePath(templatesPath), Missing: true, Cause: "is required, unless LaunchSpecifications is given"})
	}
	onDemand, _ := config["OnDemandTargetCapacity"].(float64)
	if onDemand > 0 && given(config["LaunchSpecifications"]) {
		faults = append(faults, tree.Faultf(onDemandPath, "needs LaunchTemplateConfigs in place of LaunchSpecifications"))
	}
	if total, known := config["TargetCapacity"].(float64); known && onDemand > total {
		faults = append(faults, tree.Faultf(onDemandPath, "is part of TargetCapacity, so it cannot be more than %v", total))
	}
	return faults
}

func checkValidity(config tree.Map) tree.Faults {
	from, until := timeAt(config, "ValidFrom"), timeAt(config, "ValidUntil")
	if !from.IsZero() && !until.IsZero() && !until.After(from) {
		return tree.Faults{tree.Faultf(configKey+".ValidUntil", "must be after ValidFrom")}
	}
	return nil
}

// timeAt is the zero time for one that is absent or not known.
func timeAt(root tree.Map, dotted string) time.Time {
	at, _ := time.Parse(time.RFC3339, tree.Text(root, dotted))
	return at
}

func checkUserData(path tree.Path, specification tree.Map) tree.Faults {
	switch decoded, err := base64.StdEncoding.DecodeString(tree.Text(specification, "UserData")); {
	case err != nil:
		return tree.Faults{{Path: path.Child("UserData"), Cause: "is not base64", Suggestion: "wrap it in Fn::Base64"}}
	case len(decoded) > maxUserData:
		return tree.Faults{{Path: path.Child("UserData"), Cause: fmt.Sprintf("is %d bytes before encoding, and EC2 takes %d", len(decoded), maxUserData)}}
	}
	return nil
}

func checkTemplate(path tree.Path, template tree.Map) (faults tree.Faults) {
	if named, known := template["LaunchTemplateSpecification"].(tree.Map); known {
		at := path.Child("LaunchTemplateSpecification")
		faults = notBoth(at, named, "LaunchTemplateId", "LaunchTemplateName")
		if named["LaunchTemplateId"] == nil && named["LaunchTemplateName"] == nil {
			faults = append(faults, tree.Fault{Path: at, Cause: "needs LaunchTemplateId or LaunchTemplateName"})
		}
	}
	for at, override := range items(template, "Overrides") {
		faults = append(faults, notBoth(slices.Concat(path, at), override, "InstanceType", "InstanceRequirements")...)
	}
	return faults
}
