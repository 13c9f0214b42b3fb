package retention

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/project"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/store/archive"
)

// RestoreRequest asks for a day's archived objects.
type RestoreRequest struct {
	Dataset string
	Day     calendar.Day
	Objects []string // Keys, or names as source_object has them. None means all.
	To      string   // A folder or an S3 prefix.
	// Progress, if it is not nil, is called as objects are done.
	Progress func(done, total int)
}

// Restored is what became of a RestoreRequest.
type Restored struct {
	Dataset string       `json:"dataset"`
	Day     calendar.Day `json:"day"`
	To      string       `json:"to"`
	Objects int          `json:"objects"` // How many were asked for.
	// RestoredObjects and RestoredBytes are what this call wrote. PresentObjects were there already, with the same content.
	RestoredObjects int   `json:"restored_objects"`
	RestoredBytes   int64 `json:"restored_bytes"`
	PresentObjects  int   `json:"present_objects"`
	cost.Cost
	// Errors say why the others are not there. Each cause stands once.
	Errors  []string `json:"errors,omitempty"`
	Damaged bool     `json:"damaged,omitempty"` // One of the causes is damage to the archive.
}

// Restore writes archived objects under their keys. It replaces nothing, and an object appears only whole and checked,
// so it can be killed and repeated. It needs none of the day's records. An object that fails does not stop the rest.
func Restore(ctx context.Context, p *project.Project, request RestoreRequest) (Restored, error) {
	ctx, spent := cost.Attach(ctx)
	r := &restoration{RestoreRequest: request, told: map[string]bool{}}
	members, err := r.open(ctx, p)
	if err != nil {
		return Restored{}, err
	}
	r.result.Objects = len(members)
	done := 0
	for round := range slices.Chunk(members, objectsPerRound) {
		if err := r.restoreAll(ctx, round); err != nil {
			return Restored{}, err
		}
		if done += len(round); r.Progress != nil {
			r.Progress(done, len(members))
		}
	}
	r.result.Cost = spent.Read().Cost
	return r.result, nil
}

type restoration struct {
	RestoreRequest
	archive *archive.Day
	target  store.Creator
	result  Restored
	told    map[string]bool
}

// open returns the members to restore.
func (r *restoration) open(ctx context.Context, p *project.Project) ([]*archive.Member, error) {
	d, err := p.Dataset(ctx, r.Dataset)
	if err != nil {
		return nil, err
	}
	if d.Archives == nil {
		return nil, fault.New(fault.Usage, "%s copies between your own tables, so it has no archive", d.Config.Name)
	}
	if r.target, err = openTarget(ctx, d, r.To); err != nil {
		return nil, err
	}
	r.result = Restored{Dataset: d.Config.Name, Day: r.Day, To: r.target.URL("")}
	if r.archive, err = d.Archives.Open(ctx, r.Day); err != nil {
		return nil, err
	}
	if len(r.archive.Files) == 0 {
		return nil, fault.New(fault.Failed, "%s has no archive of %s: `daybook status` shows which days have one", d.Config.Name, r.Day)
	}
	members, err := r.choose()
	if err != nil {
		return nil, err
	}
	return members, r.checkTarget(ctx, p, d.Config, members)
}

func openTarget(ctx context.Context, d *day.Dataset, url string) (store.Creator, error) {
	if scheme, _, isURL := strings.Cut(url, "://"); url == "" || isURL && !store.IsS3(url) && !strings.Contains(scheme, "/") {
		return nil, fault.New(fault.Usage, "%q is not a place to restore to: give a folder, or s3://bucket/prefix", url)
	}
	settings := d.Config.AWS
	if key, inside := store.Within(d.Config.Source, url); inside && key == "" {
		settings = d.Config.SourceAWS()
		settings.KMSKey = "" // That is the warehouse's.
	}
	target, err := project.OpenStore(ctx, url, settings)
	if err != nil {
		return nil, err
	}
	return target.(store.Creator), nil
}

func (r *restoration) choose() ([]*archive.Member, error) {
	all := r.archive.Latest()
	var unlisted error
	for _, f := range r.archive.Files {
		if f.Members == nil {
			unlisted = f.Trouble
			if len(r.Objects) == 0 {
				r.fail(f.Trouble)
			}
		}
	}
	if len(r.Objects) == 0 {
		return all, nil
	}
	var chosen []*archive.Member
	for _, key := range r.Objects {
		i := slices.IndexFunc(all, func(m *archive.Member) bool { return m.Key == key })
		if i < 0 {
			i = slices.IndexFunc(all, func(m *archive.Member) bool { return source.NewObject(m.Object()).Name == key })
		}
		switch {
		case i < 0 && unlisted != nil:
			return nil, unlisted
		case i < 0:
			return nil, fault.New(fault.Failed, "the archive of %s has no object %q: give a key below the source, such as %q",
				r.Day, key, all[0].Key)
		case !slices.Contains(chosen, all[i]):
			chosen = append(chosen, all[i])
		}
	}
	return chosen, nil
}

// checkTarget refuses to put an object among daybook's own files, or where a dataset would load it under a second name.
func (r *restoration) checkTarget(ctx context.Context, p *project.Project, own *config.Dataset, members []*archive.Member) error {
	inWarehouse := keysIn(own.Warehouse, r.result.To)
	for _, m := range members {
		key, _ := inWarehouse(m.Key)
		if top, _, _ := strings.Cut(key, "/"); top == "_daybook" || p.Config.Datasets[top] != nil {
			return fault.New(fault.Usage, "%s is among the warehouse's own files: restore to another place", r.target.URL(m.Key))
		}
	}
	for _, name := range p.Config.Names() {
		root := p.Config.Datasets[name].Source
		before, after := keysIn(root, own.Source), keysIn(root, r.result.To)
		for _, m := range members {
			oldKey, was := before(m.Key)
			newKey, is := after(m.Key)
			if !was || !is || oldKey == newKey {
				continue
			}
			d, err := p.Dataset(ctx, name)
			if err != nil {
				return err
			}
			if _, claimed := d.Lines.Claims(newKey); claimed {
				return fault.New(fault.Usage, "%s would be a new object of %s, so its rows would double: "+
					"restore to the source itself, %s, or to a place outside %s", r.target.URL(m.Key), name, own.Source, root)
			}
		}
	}
	return nil
}

// keysIn returns a function that says which key under root a key under target has, if it lies there.
func keysIn(root, target string) func(key string) (string, bool) {
	if below, ok := store.Within(root, target); ok {
		return func(key string) (string, bool) {
			if below == "" {
				return key, true
			}
			return below + "/" + key, true
		}
	}
	above, ok := store.Within(target, root)
	return func(key string) (string, bool) {
		if rest, inside := strings.CutPrefix(key, above+"/"); ok && inside {
			return rest, true
		}
		return "", false
	}
}

// restoreAll returns an error only if no further object is likely to fare better.
func (r *restoration) restoreAll(ctx context.Context, members []*archive.Member) error {
	outcomes := make([]error, len(members))
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(objectsAtOnce)
	for i, m := range members {
		group.Go(func() error {
			if outcomes[i] = r.restore(running, m); !isOwn(outcomes[i]) {
				return outcomes[i]
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, err := range outcomes {
		switch {
		case err == nil:
			r.result.RestoredObjects++
			r.result.RestoredBytes += members[i].Size
		case errors.Is(err, errPresent):
			r.result.PresentObjects++
		default:
			r.fail(err)
		}
	}
	return nil
}

var errPresent = errors.New("it is there already")

// isOwn reports whether an outcome is about one object or one file of the archive.
func isOwn(err error) bool {
	if err == nil || errors.Is(err, errPresent) || errors.Is(err, store.ErrCold) {
		return true
	}
	kind := fault.Classify(err)
	return kind == fault.Refused || kind == fault.Mismatch
}

func (r *restoration) fail(err error) {
	const mostErrors = 100
	message := fault.Explain(err)
	r.result.Damaged = r.result.Damaged || fault.Classify(err) == fault.Mismatch
	if !r.told[message] && len(r.told) < mostErrors {
		r.told[message], r.result.Errors = true, append(r.result.Errors, message)
	}
}

func (r *restoration) restore(ctx context.Context, m *archive.Member) error {
	err := r.target.CheckFree(ctx, m.Key)
	if err == nil {
		err = r.create(ctx, m)
	}
	switch {
	case errors.Is(err, store.ErrExists):
		return r.compare(ctx, m)
	case errors.Is(err, store.ErrLinked):
		return fault.New(fault.Refused, "%s is reached through a symbolic link, which could lead anywhere: restore to another folder",
			r.target.URL(m.Key))
	case errors.Is(err, store.ErrUnfitKey):
		return fault.New(fault.Refused, "%v: take it from %s with `tar --zstd -xOf`, which writes it to standard output",
			err, r.archive.URL(m.File))
	}
	return err
}

func (r *restoration) create(ctx context.Context, m *archive.Member) error {
	content, err := r.archive.Read(ctx, m.Object())
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	if store.IsS3(r.To) {
		cost.From(ctx).Spend(cost.Gets(1).Plus(cost.Puts(store.UploadRequests(m.Size))))
	}
	return r.target.Create(ctx, m.Object(), func(to io.Writer) error {
		_, err := io.Copy(to, content)
		return err
	})
}

// compare returns errPresent if what has the member's key in the target has its content too.
func (r *restoration) compare(ctx context.Context, m *archive.Member) error {
	if store.IsS3(r.To) {
		cost.From(ctx).Spend(cost.Gets(2))
	}
	hash := sha256.New()
	body, err := r.target.Open(ctx, m.Key)
	if err == nil {
		_, err = io.Copy(hash, io.LimitReader(body, m.Size+1))
		err = cmp.Or(err, body.Close())
	}
	switch {
	case err == nil && hex.EncodeToString(hash.Sum(nil)) == m.SHA256:
		return errPresent
	case err == nil || errors.Is(err, store.ErrNotFound): // The second is a folder, or a file where a folder must be.
		return fault.New(fault.Refused, "something else is at %s, and was left as it is: move it away, or restore to another place",
			r.target.URL(m.Key))
	}
	return err
}
