package source

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/source/keys"
	"github.com/daybook/daybook/internal/source/lines"
	"github.com/daybook/daybook/internal/store"
)

const (
	maxPlaces       = 100 // Whose files are opened to tell their format.
	opensPerPlace   = 2
	maxProposals    = 30
	readPerProposal = 8
)

// Survey is what a bounded look at a source with several kinds of log shows.
type Survey struct {
	Mixed     bool // It has folders of AWS's services, or several presets. Otherwise nothing below is set, and Probe is the tool.
	Proposals []Proposal
	Unplaced  []Unplaced // Sorted, with one for all that differ only by account.
	Partial   bool       // Some folders were not looked at.
}

// Proposal is a dataset for one kind of log.
type Proposal struct {
	Found
	Folder           string // The key of its source: "", or a folder without the trailing slash.
	Include, Exclude []string
}

// Unplaced is something that no proposal takes.
type Unplaced struct {
	Key string // A file's, or a folder's with its trailing slash.
	Why string // It completes a sentence that starts with the key.
}

// SurveyRequest says what a survey is to respect.
type SurveyRequest struct {
	Wanted   format.Spec     // With a name, only that format is proposed.
	Draft    *config.Dataset // Its warehouse and config file are no logs.
	Existing []*config.Dataset
}

// place is files of one folder or service whose keys have one shape.
type place struct {
	mask     string // Of the service's folder, or else of the folder above the dates.
	service  string // The name of the service's folder, or "".
	shape    string // The layout below the mask.
	kind     int    // As balancerKind returns it.
	reader   string // The dataset that loads them already, or "".
	envelope string // Known once a file has been opened.
	files    []Object
}

// TakeSurvey finds the kinds of log under a root, such as a bucket's. However much is there, it lists
// at most MaxSurveyListings times, and opens a few files of each kind.
func TakeSurvey(ctx context.Context, st store.Store, r SurveyRequest) (Survey, error) {
	s, err := unknownSource(st, r.Draft)
	if err != nil {
		return Survey{}, err
	}
	w, err := s.walk(ctx)
	if err != nil {
		return Survey{}, err
	}
	v := surveyor{walk: w, request: r, presets: map[string]bool{}}
	if v.neighbours, err = neighboursOf(r.Existing); err != nil {
		return Survey{}, err
	}
	groups, err := v.groups(ctx)
	if err != nil {
		return Survey{}, err
	}
	hasService := slices.ContainsFunc(w.files, func(f seenFile) bool { return f.service != "" })
	if !hasService && len(v.presets) < 2 {
		return Survey{}, nil
	}
	survey := Survey{Mixed: true}
	for _, g := range groups {
		p, why, err := v.propose(ctx, g, len(survey.Proposals))
		switch {
		case err != nil:
			return Survey{}, err
		case why == "":
			survey.Proposals = append(survey.Proposals, p)
		default:
			for _, place := range g.places {
				v.leave(place, why)
			}
		}
	}
	survey.Partial, survey.Unplaced = w.partial, distinct(slices.Concat(w.unplaced, v.left))
	return survey, nil
}

// unknownSource returns a source that has no config yet.
func unknownSource(st store.Store, draft *config.Dataset) (*Source, error) {
	return withoutFormat(st, &config.Dataset{Exclude: []string{config.FileName}, Warehouse: draft.Warehouse, ConfigPath: draft.ConfigPath})
}

type surveyor struct {
	*walk
	request    SurveyRequest
	neighbours []neighbour
	presets    map[string]bool // Those seen.
	opened     int             // Places.
	left       []Unplaced
}

func (v *surveyor) leave(p *place, why string) {
	key := p.files[0].Key
	if names := keys.PathOf(key); p.service != "" && p.kind < 0 {
		key = names[:slices.Index(names, p.service)+1].String()
	} else if p.kind < 0 && p.mask != "" {
		key = names[:strings.Count(p.mask, "/")+1].String()
	}
	v.left = append(v.left, Unplaced{key, why})
}

func distinct(all []Unplaced) []Unplaced {
	slices.SortStableFunc(all, func(a, b Unplaced) int { return cmp.Compare(a.Key, b.Key) })
	seen := map[Unplaced]bool{}
	return slices.DeleteFunc(all, func(u Unplaced) bool {
		like := Unplaced{maskOf(u.Key), u.Why}
		defer func() { seen[like] = true }()
		return seen[like]
	})
}

// places sorts the files that were seen.
func (v *surveyor) places() []*place {
	byID := map[string]*place{}
	for _, f := range v.files {
		p := &place{kind: balancerKind(f.Key), reader: readerOf(v.neighbours, v.URL(f.Key))}
		home := f.service
		if home != "" {
			p.service = path.Base(home)
		} else if lead, dated := keys.Lead(f.Key); dated {
			home = keys.PathOf(lead).String()
		} else {
			home = keys.PathOf(f.Key).String()
		}
		p.mask, p.shape = maskOf(home), keys.Detect([]string{f.Key[len(home):]})
		if p.service != "" { // Detect knows what follows a service's folder, such as a global ACL's region.
			p.shape = keys.Detect([]string{p.service + "/" + f.Key[len(home):]})
		}
		id := fmt.Sprintf("%t %q %q %d %q", p.service == "", p.mask, p.shape, p.kind, p.reader) // Services come first.
		if byID[id] == nil {
			byID[id] = p
		}
		byID[id].files = append(byID[id].files, f.Object)
	}
	var places []*place
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		places = append(places, byID[id])
	}
	return places
}

// group is the places that one dataset can read.
type group struct {
	format string // As format.Guess names it.
	places []*place
}

func (v *surveyor) groups(ctx context.Context) ([]*group, error) {
	var groups []*group
	byID := map[string]*group{}
	for _, p := range v.places() {
		name, why, err := v.identify(ctx, p)
		if err != nil {
			return nil, err
		}
		_, isPreset := format.Lookup(name)
		if isPreset {
			v.presets[name] = true
		}
		if p.reader != "" {
			why = "is already read by the dataset " + p.reader
		}
		if why != "" {
			v.leave(p, why)
			continue
		}
		id := fmt.Sprintf("%s %s %s %q %d %d", name, p.envelope, p.service, p.shape, p.kind, len(namesOf(p.mask)))
		if p.service != "" {
			id += fmt.Sprint(slices.Index(namesOf(p.mask), awsLogs))
		} else if !isPreset { // Two applications' JSON has little in common.
			top, _, _ := strings.Cut(p.mask, "/")
			id += top
		}
		if byID[id] == nil {
			byID[id] = &group{format: name}
			groups = append(groups, byID[id])
		}
		byID[id].places = append(byID[id].places, p)
	}
	return groups, nil
}

// identify returns a place's format, and why it gets no dataset if it does not.
func (v *surveyor) identify(ctx context.Context, p *place) (name, why string, err error) {
	if p.shape == "" {
		return "", "has no date in its path", nil
	}
	if name = serviceFormats[p.service]; p.kind >= 0 {
		name = balancerFiles[p.kind].format
	}
	if _, isPreset := format.Lookup(name); !isPreset && (name != "" || p.kind >= 0) {
		return "", "has no preset", nil
	}
	if name == "" {
		if v.opened++; v.opened > maxPlaces {
			v.partial = true
			return "", "was not opened", nil
		}
		if name, err = v.guess(ctx, p); err != nil {
			return "", "", err
		}
	}
	_, isPreset := format.Lookup(name)
	switch wanted := v.request.Wanted.Name; {
	case name == "":
		why = "fits no known format, or cannot be read"
	case wanted != "" && wanted != format.SpecOf(name).Name:
		why = "looks like " + name + ", not " + wanted
	case wanted == "" && !isPreset && name != "jsonl" && name != format.Combined: // Tables are more often exports than logs.
		why = "looks like " + name + ", which may be no log"
	}
	return name, why, nil
}

func (v *surveyor) guess(ctx context.Context, p *place) (string, error) {
	encoding, err := lines.LookupEncoding(v.request.Wanted.Encoding)
	if err != nil {
		return "", err
	}
	readable := slices.Collect(spread(p.files))
	for _, o := range readable[:min(len(readable), opensPerPlace)] {
		h, err := v.readHead(ctx, o, encoding)
		if err != nil && !isLasting(ctx, err) {
			return "", err
		}
		if h.likely != "" {
			p.envelope = h.envelope
			return h.likely, nil
		}
	}
	return "", nil
}

// propose returns a dataset for a group, or why there is none.
func (v *surveyor) propose(ctx context.Context, g *group, proposed int) (p Proposal, why string, err error) {
	if proposed == maxProposals {
		return p, fmt.Sprintf("is past the %d datasets that one init adds", maxProposals), nil
	}
	var files []Object
	for _, place := range g.places {
		files = append(files, place.files...)
	}
	p, ok := v.bounds(g, files)
	if !ok {
		return p, "cannot be told from the files around it by its path", nil
	}
	s, err := unknownSource(v.store, v.request.Draft)
	if err != nil {
		return p, "", err
	}
	readable := slices.Collect(spread(files))
	readable = readable[:min(len(readable), readPerProposal)]
	wanted := format.SpecOf(g.format)
	if _, isPreset := format.Lookup(g.format); !isPreset { // The content may show more than its name.
		wanted = v.request.Wanted
	}
	wanted.Encoding = v.request.Wanted.Encoding
	if p.Format, p.Content, err = s.probeContent(ctx, readable, wanted); err != nil {
		return p, "", err
	}
	if len(p.Columns) == 0 {
		return p, "has no records to infer the columns from", nil
	}
	if len(p.Questions) > 0 {
		return p, "needs an init of its own, since " + p.Questions[0].Doubt, nil
	}
	p.Objects, p.URLs = len(readable), v.urls(files)
	return p, "", nil
}
