package keys

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const regionPattern = `[a-z]{2,4}(?:-[a-z]+)+-\d`

var (
	accountID = regexp.MustCompile(`^(?:aws-account-id=)?\d{12}$`)
	region    = regexp.MustCompile(`^(?:aws-region=)?` + regionPattern + `$`)

	organizationID = regexp.MustCompile(`^o-[a-z0-9]+$`)
	distributionID = regexp.MustCompile(`^(?i:distributionid=)?E[A-Z0-9]+$`)
	cloudFrontName = regexp.MustCompile(`^[A-Z0-9]+\.\d{4}(?:-\d\d){3}\.[^/]+$`)
	// awsFolder matches the folders that say what kind of log lies below.
	awsFolder = regexp.MustCompile(`^(?:AWSLogs|CloudTrail(?:-\w+)?|CloudFront|WAFLogs|elasticloadbalancing|vpcflowlogs|vpcdnsquerylogs|network-firewall|aws-service=.+)$`)

	// Shapes that AWS writes. They come before the leftmost date, which may be part of a bucket's name.
	// The group is what precedes the shape.
	awsShapes = []struct {
		pattern *regexp.Regexp
		shape   string
	}{
		{regexp.MustCompile(`^(|.*/)\d{12}/` + regionPattern + `/[^/]+/\d{4}/\d\d/\d\d/`), "{account}/{region}/{bucket}/{yyyy}/{MM}/{dd}/"},
		{regexp.MustCompile(`^(|.*/)\d{4}/\d\d/\d\d/`), "{yyyy}/{MM}/{dd}/"},
		{regexp.MustCompile(`^(.*)\d{4}(?:-\d\d){5}-[^/-]+$`), "{yyyy}-{MM}-{dd}-"}, // Not Firehose, whose names end in a UUID.
	}
)

const optionalOrganization = "{organization?}"

// Detect proposes a template that all of keys fit, or returns "" if it finds none.
func Detect(keys []string) string {
	if len(keys) == 0 {
		return ""
	}
	var shape string
	var leads [][]string
	for i, key := range keys {
		lead, keyShape := split(key)
		if keyShape == "" || strings.ContainsAny(lead, "{}") || (i > 0 && keyShape != shape) {
			return ""
		}
		shape = keyShape
		leads = append(leads, withOrganization(strings.Split(lead, "/")))
	}
	lead, ok := generalise(leads, shape)
	if !ok {
		return ""
	}
	l, err := Parse(lead + shape)
	if err != nil || slices.ContainsFunc(keys, func(key string) bool { _, fits := l.Day(key); return !fits }) {
		return ""
	}
	return l.template
}

// Lead returns what comes before the part of a key that places it, and whether the key has such a part.
func Lead(key string) (lead string, dated bool) {
	lead, shape := split(key)
	return lead, shape != ""
}

// IsAccount reports whether a folder is named for an AWS account.
func IsAccount(name string) bool { return accountID.MatchString(name) }

// IsOrganization reports whether a folder is named for an AWS organization.
func IsOrganization(name string) bool { return organizationID.MatchString(name) }

// IsRegion reports whether a folder is named for an AWS region.
func IsRegion(name string) bool { return region.MatchString(name) }

// split returns what comes before the date that places key, and the template from there on.
func split(key string) (lead, shape string) {
	for _, aws := range awsShapes {
		if found := aws.pattern.FindStringSubmatch(key); found != nil {
			return found[1], aws.shape
		}
	}
	s := scanner{key: key}
	d := s.leftmost()
	if name := strings.LastIndexByte(key, '/') + 1; d.start >= name && cloudFrontName.MatchString(key[name:]) {
		return key[:name], "{distribution}.{yyyy}-{MM}-{dd}-"
	}
	return key[:d.start], d.shape
}

// withOrganization makes room for the folder that a trail gains above its accounts when it becomes an organization's.
func withOrganization(lead []string) []string {
	for i := range len(lead) - 2 {
		if accountID.MatchString(lead[i]) && strings.HasPrefix(lead[i+1], "CloudTrail") {
			if i > 0 && organizationID.MatchString(lead[i-1]) {
				return slices.Replace(lead, i-1, i, optionalOrganization)
			}
			return slices.Insert(lead, i, optionalOrganization)
		}
	}
	return lead
}

// generalise writes the leads, each split at its slashes, as one stretch of template. A sample cannot show
// which folders will get siblings, so each becomes a placeholder, unless it says what kind of log lies below.
func generalise(leads [][]string, shape string) (string, bool) {
	first := leads[0]
	if slices.ContainsFunc(leads, func(lead []string) bool { return len(lead) != len(first) }) {
		return "", false
	}
	segments := slices.Clone(first)
	for i := range segments {
		all := func(test func(string) bool) bool {
			return !slices.ContainsFunc(leads, func(lead []string) bool { return !test(lead[i]) })
		}
		free := func(name string) bool { return !slices.Contains(segments, name) && !strings.Contains(shape, name) }
		same := all(func(segment string) bool { return segment == first[i] })
		follows := func(folders ...string) bool { return slices.Equal(segments[max(0, i-len(folders)):i], folders) }
		switch {
		case i == len(segments)-1: // The start of the name that holds the date.
			if !same {
				return "", false
			}
		case same && first[i] == optionalOrganization:
		case follows("WAFLogs", "{region}") && free("{acl}"):
			segments[i] = "{acl}"
		case follows("vpcdnsquerylogs") && free("{vpc}"):
			segments[i] = "{vpc}"
		case follows("network-firewall") && free("{log_type}"):
			segments[i] = "{log_type}"
		case follows("{log_type}", "{region}") && free("{firewall}"):
			segments[i] = "{firewall}"
		case all(distributionID.MatchString) && follows("CloudFront") && free("{distribution}"):
			segments[i] = "{distribution}"
		case all(accountID.MatchString) && free("{account}"):
			segments[i] = "{account}"
		case (all(region.MatchString) || follows("WAFLogs")) && free("{region}"): // A global ACL's is "cloudfront".
			segments[i] = "{region}"
		case same && (awsFolder.MatchString(first[i]) || follows("AWSLogs", "{account}")):
		default:
			segments[i] = fmt.Sprintf("{folder%d}", i+1)
		}
	}
	return strings.Join(segments, "/"), true
}
