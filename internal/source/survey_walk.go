package source

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/source/keys"
	"github.com/daybook/daybook/internal/store"
)

// MaxSurveyListings is the most requests with which a survey lists a source.
const MaxSurveyListings = 1000

const (
	pagesPerFolder = 8
	maxSurveyDepth = 20
	newestDates    = 4 // How many of a folder's years, months, days or hours are candidates.
	filesPerFamily = 4
	// How many folders of files are enough for one stream, for one service under one prefix,
	// and for load balancers, whose kinds differ from one region and account to the next.
	foldersPerStream    = 2
	foldersPerService   = 4
	foldersPerBalancers = 60
)

const (
	awsLogs   = "AWSLogs"
	balancers = "elasticloadbalancing"
)

// serviceFormats names the preset for each folder that AWS's services make in an account's folder.
var serviceFormats = map[string]string{
	"CloudTrail":              "cloudtrail",
	"CloudFront":              "cloudfront",
	"WAFLogs":                 "waf",
	"vpcflowlogs":             "vpcflow",
	"aws-service=vpcflowlogs": "vpcflow",
	"vpcdnsquerylogs":         "route53_resolver",
	"network-firewall":        "network_firewall",
	balancers:                 "", // The files' names or contents tell.
}

// balancerFiles are the kinds of file that share the load balancers' folder. A Classic one's has no mark.
var balancerFiles = []struct{ glob, format string }{
	{"conn_log*", "alb_connection"},
	{"health_check_log*", ""},
	{"[0-9]*_app.*", "alb"},
	{"[0-9]*_net.*", "nlb"},
}

var (
	yearFolder     = regexp.MustCompile(`^(\w+=)?(?:19|20)\d\d((?:-?\d\d){0,3})$`) // It may go on to the hour.
	numberFolder   = regexp.MustCompile(`^(\w+=)?\d\d?$`)                          // Below a year it is part of a date. Elsewhere it may be a shard.
	digit          = regexp.MustCompile(`\d`)
	balancerFamily = regexp.MustCompile(`^(?:conn_log|health_check_log|\d{12}_` + balancers + `_[^_]+_(?:app|net)\.)`)
)

// stop is a folder that the walk has yet to list.
type stop struct {
	key     string // With its trailing slash.
	service string // The key of the service's folder that holds it, if one does.
	stream  string // The key of the folder above its dates, if it is a date's.
}

// seenFile is one of the files that stand for their like.
type seenFile struct {
	Object
	service string
}

// walk lists a few folders of each kind. It takes the first of a folder's children before the second of any,
// so that a thousand accounts under one prefix do not hide the next prefix.
type walk struct {
	*Source
	rootName string
	queue    [][]stop       // By rank: how many siblings come first, summed along the path.
	sampled  map[string]int // Folders of files, by stream and by the mask of a service.
	listings int

	files    []seenFile
	crowded  map[string]bool // The folders with more than a page of entries.
	unplaced []Unplaced
	partial  bool
}

func (s *Source) walk(ctx context.Context) (*walk, error) {
	w := &walk{Source: s, rootName: path.Base(s.URL("")), queue: make([][]stop, MaxSurveyListings),
		sampled: map[string]int{}, crowded: map[string]bool{}}
	w.queue[0] = []stop{{}}
	for rank := range w.queue {
		for len(w.queue[rank]) > 0 {
			last := len(w.queue[rank]) - 1
			next := w.queue[rank][last]
			w.queue[rank] = w.queue[rank][:last]
			if w.hasEnough(next) {
				continue
			}
			if w.listings == MaxSurveyListings {
				w.partial = true
				return w, nil
			}
			if err := w.visit(ctx, next, rank); err != nil {
				return nil, err
			}
		}
	}
	return w, nil
}

func (w *walk) hasEnough(at stop) bool {
	enough := foldersPerService
	if path.Base(at.service) == balancers {
		enough = foldersPerBalancers
	}
	return (at.stream != "" && w.sampled[at.stream] >= foldersPerStream) ||
		(at.service != "" && w.sampled["mask "+maskOf(at.service)] >= enough)
}

func (w *walk) visit(ctx context.Context, at stop, rank int) error {
	folders, objects, err := w.read(ctx, at.key)
	if at.key != "" && errors.Is(err, fs.ErrPermission) {
		w.unplaced = append(w.unplaced, Unplaced{Key: at.key, Why: "cannot be listed"})
		return nil
	}
	if err != nil {
		return err
	}
	if w.keep(objects, at.service) {
		w.sampled[at.stream]++
		w.sampled["mask "+maskOf(at.service)]++
	}
	var dates, others []stop
	for _, key := range folders {
		child, name := stop{key, at.service, at.stream}, path.Base(key)
		switch _, isService := serviceFormats[name]; {
		case slices.Contains(notEvents, name):
			w.unplaced = append(w.unplaced, Unplaced{Key: key, Why: "holds none of the trail's events"})
		case w.filter.skip(key) != "" || hiddenPart(key) != "":
		case strings.Count(key, "/") > maxSurveyDepth:
			w.partial = true
		case yearFolder.MatchString(name) || at.stream != "" && numberFolder.MatchString(name):
			if child.stream == "" {
				child.stream = "stream " + at.key
			}
			dates = append(dates, child)
		case name == awsLogs || keys.IsOrganization(name):
			others = slices.Insert(others, 0, child)
		case at.service != "" || !w.isAWSAccount(at.key, folders):
			if _, dated := keys.Lead(key); child.stream != "" && !dated { // Below a mere year, each folder may hold a kind of its own.
				child.stream = "stream " + maskOf(key)
			}
			others = append(others, child)
		case isService:
			w.push(stop{key: key, service: key}, rank)
		default:
			w.unplaced = append(w.unplaced, Unplaced{Key: key, Why: "has no preset"})
		}
	}
	// The newest days show what is delivered now, and are not in Glacier.
	slices.Reverse(dates)
	for _, children := range [][]stop{others, dates[:min(len(dates), newestDates)]} {
		for i, child := range children {
			w.push(child, rank+i)
		}
	}
	return nil
}

func (w *walk) push(at stop, rank int) {
	if rank >= len(w.queue) {
		w.partial = true
		return
	}
	w.queue[rank] = append(w.queue[rank], at)
}

// isAWSAccount reports whether a folder is one in which AWS's services make theirs. AWSLogs may have been renamed.
func (w *walk) isAWSAccount(key string, children []string) bool {
	names := append([]string{w.rootName}, keys.PathOf(key)...)
	return keys.IsAccount(names[len(names)-1]) && (slices.Contains(names, awsLogs) || slices.ContainsFunc(children, func(child string) bool {
		_, isService := serviceFormats[path.Base(child)]
		return isService
	}))
}

// read lists a folder. When a page ends among a flood of like files, the next starts after them all.
func (w *walk) read(ctx context.Context, folder string) (folders []string, objects []store.Object, _ error) {
	after := ""
	for range min(pagesPerFolder, MaxSurveyListings-w.listings) {
		w.listings++
		page, err := w.store.Page(ctx, folder, after)
		if err != nil {
			return nil, nil, err
		}
		folders, objects = append(folders, page.Folders...), append(objects, page.Objects...)
		if after = page.Next; after == "" {
			return folders, objects, nil
		}
		w.crowded[folder] = true
		if n := len(page.Objects); n > 0 && page.Objects[n-1].Key == after {
			if family := familyOf(after[len(folder):]); family != "" {
				after = store.Past(folder + family)
			}
		}
	}
	w.partial = true
	return folders, objects, nil
}

// familyOf returns the start that a file's name shares with those of its kind, or "".
func familyOf(name string) string {
	if family := balancerFamily.FindString(name); family != "" {
		return family
	}
	if lead, dated := keys.Lead(name); dated {
		return name[:min(len(name), len(lead)+len("20"))]
	}
	return ""
}

// keep notes the last few logs of each family in a folder, and reports whether there were any.
func (w *walk) keep(objects []store.Object, service string) bool {
	before, taken := len(w.files), map[string]int{}
	for _, o := range slices.Backward(objects) {
		if o.Size == 0 || hiddenPart(o.Key) != "" {
			continue
		}
		// The filter would also drop the kinds that lie beside an ALB's logs.
		if w.filter.ignores(o.Key) && balancerKind(o.Key) < 0 {
			continue
		}
		family := familyOf(path.Base(o.Key))
		if taken[family] < filesPerFamily && (taken[family] > 0 || len(taken) < maxPlaces) {
			taken[family]++
			w.files = append(w.files, seenFile{NewObject(o), service})
		}
	}
	return len(w.files) > before
}

// balancerKind returns the index of a file's kind in balancerFiles, or -1.
func balancerKind(key string) int {
	if name := path.Base(key); strings.Contains(name, "_"+balancers+"_") {
		for i, kind := range balancerFiles {
			if fits, _ := path.Match(kind.glob, name); fits {
				return i
			}
		}
	}
	return -1
}

const (
	anyAccount      = "[0-9]*"
	anyHiveAccount  = "aws-account-id=*"
	anyOrganization = "o-*"
	anyRegion       = "??-*-[0-9]"
	anyYear         = "[12]???"
)

// maskOf returns a pattern for a folder and its like in other accounts, regions and dates, without the trailing slash.
// A trail has the same mask with and without its organization's folder.
func maskOf(folder string) string {
	var mask []string
	names, inDate := keys.PathOf(folder), false
	for i, name := range names {
		switch year, number := yearFolder.FindStringSubmatch(name), numberFolder.FindStringSubmatch(name); {
		case year != nil: // The walk sees only the newest.
			mask, inDate = append(mask, year[1]+anyYear+digit.ReplaceAllString(year[2], "?")), true
		case number != nil && inDate:
			mask = append(mask, number[1]+"[0-9]*")
		case i+1 < len(names) && names[i+1] == awsLogs: // A prefix, whatever it looks like.
			mask = append(mask, keys.EscapeGlob(name))
		case keys.IsOrganization(name) && i == len(names)-3 && names[i+2] == "CloudTrail":
		case keys.IsAccount(name) && strings.Contains(name, "="):
			mask = append(mask, anyHiveAccount)
		case keys.IsAccount(name):
			mask = append(mask, anyAccount)
		case keys.IsRegion(name) && !strings.Contains(name, "="):
			mask = append(mask, anyRegion)
		default:
			mask = append(mask, keys.EscapeGlob(name))
		}
	}
	return strings.Join(mask, "/")
}
