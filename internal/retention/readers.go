package retention

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/project"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/store"
)

// readers is everything else in the config that could read a dataset's objects.
type readers struct {
	root       string // The dataset's own, as rootOf spells it.
	before     calendar.Day
	neighbours []*neighbour
	fences     []fence

	linesSuffice bool // As in day.RetentionCheck.
}

// A fence keeps every object whose full name starts with the prefix. A slash is put after the name first.
type fence struct {
	prefix string
	objection
}

// A neighbour is another dataset whose source lies in, at or above the dataset's own.
type neighbour struct {
	*day.Dataset
	root string
	days map[calendar.Day]*neighbourDay
}

type neighbourDay struct {
	*day.RetentionCheck
	byKey map[string]source.Object
}

func findReaders(ctx context.Context, p *project.Project, own *day.Dataset, before calendar.Day) (*readers, error) {
	root, err := rootOf(own.Config.Source)
	if err != nil {
		return nil, err
	}
	r := &readers{root: root, before: before}
	for _, name := range p.Config.Names() {
		if err := r.add(ctx, p, name, name == own.Config.Name); err != nil {
			return nil, fmt.Errorf("finding out what dataset %s reads: %w", name, err)
		}
	}
	// Each object is compared with each fence, so drop those that cannot apply.
	r.fences = slices.DeleteFunc(r.fences, func(f fence) bool { return !overlap(f.prefix, root) })
	return r, nil
}

func (r *readers) add(ctx context.Context, p *project.Project, name string, own bool) error {
	settings := p.Config.Datasets[name]
	if settings.OwnTables() {
		if !store.IsS3(r.root) {
			return nil
		}
		prefixes, err := tablePrefixes(ctx, settings)
		for _, prefix := range prefixes {
			r.fences = append(r.fences, fence{prefix, objection{OwnTable, name}})
		}
		return err
	}
	root, err := rootOf(settings.Source)
	if err != nil || store.IsS3(root) != store.IsS3(r.root) || store.IsS3(root) && !overlap(root, r.root) {
		return err
	}
	d, err := p.Dataset(ctx, name)
	if err != nil {
		return err
	}
	if !own && overlap(root, r.root) {
		r.neighbours = append(r.neighbours, &neighbour{Dataset: d, root: root, days: map[calendar.Day]*neighbourDay{}})
	}
	if store.IsS3(root) {
		return nil
	}
	links, err := findLinks(ctx, d.Lines, root)
	for _, l := range links {
		if own {
			r.fences = append(r.fences, fence{l.path + "/", objection{reason: Linked}})
		}
		switch {
		case !own:
			r.fences = append(r.fences, fence{l.target + "/", objection{Linked, name}})
		case !l.toFolder: // It would be left dangling, which stops every run.
			r.fences = append(r.fences, fence{l.target + "/", objection{reason: Linked}})
		}
	}
	return err
}

func overlap(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }

// objection returns the first reason that another reader has to keep an object. With query, their tables are read too.
func (r *readers) objection(ctx context.Context, o source.Object, query bool) (objection, error) {
	full := r.root + o.Key
	for _, f := range r.fences {
		if strings.HasPrefix(full+"/", f.prefix) {
			return f.objection, nil
		}
	}
	for _, n := range r.neighbours {
		skip, err := n.skip(ctx, full, o, r, query)
		if err != nil {
			return objection{}, fmt.Errorf("checking dataset %s, which reads the same objects: %w", n.Config.Name, err)
		}
		if skip != "" {
			return objection{skip, n.Config.Name}, nil
		}
	}
	return objection{}, nil
}

// locate returns the key and the day that the neighbour has for an object, unless it is outside its source or excluded.
func (n *neighbour) locate(full string) (key string, day calendar.Day, claimed bool) {
	key, claimed = strings.CutPrefix(full, n.root)
	if claimed {
		day, claimed = n.Lines.Claims(key)
	}
	return key, day, claimed
}

func (n *neighbour) skip(ctx context.Context, full string, o source.Object, r *readers, query bool) (day.SkipReason, error) {
	key, date, claimed := n.locate(full)
	switch {
	case !claimed:
		return "", nil
	case date == "":
		return day.SkipUndated, nil
	case date >= r.before:
		return Young, nil
	}
	held, err := n.open(ctx, date)
	if err != nil {
		return "", err
	}
	held.LinesSuffice = r.linesSuffice
	theirs, listed := held.byKey[key]
	switch {
	case !listed:
		return day.SkipUnread, nil
	case theirs.Size != o.Size || !theirs.HasVersion(o.Version):
		return day.SkipChanged, nil
	case query:
		err = held.CheckTable(ctx)
	}
	return held.SkipReason(theirs), err
}

func (n *neighbour) open(ctx context.Context, day calendar.Day) (*neighbourDay, error) {
	if held, ok := n.days[day]; ok {
		return held, nil
	}
	check, err := n.OpenRetentionCheck(ctx, day)
	if err != nil {
		return nil, err
	}
	held := &neighbourDay{RetentionCheck: check, byKey: map[string]source.Object{}}
	for _, o := range check.Objects() {
		held.byKey[o.Key] = o
	}
	n.days[day] = held
	return held, nil
}

// shares returns what the neighbours' days have of objects that met no objection.
func (r *readers) shares(eligible []source.Object) []*share {
	var shares []*share
	for _, n := range r.neighbours {
		byDay := map[calendar.Day]*share{}
		for _, o := range eligible {
			key, day, claimed := n.locate(r.root + o.Key)
			if !claimed {
				continue
			}
			if byDay[day] == nil {
				byDay[day] = &share{check: n.days[day].RetentionCheck}
				shares = append(shares, byDay[day])
			}
			byDay[day].objects = append(byDay[day].objects, n.days[day].byKey[key])
		}
	}
	return shares
}
