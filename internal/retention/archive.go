package retention

import (
	"context"
	"errors"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/store"
)

// CheckClass returns S3's spelling of the storage class of a dataset's archives, or why they cannot have it.
func CheckClass(settings *config.Dataset, archive bool, class string) (string, error) {
	if class != "" && !archive {
		return "", fault.New(fault.Usage, "a storage class is for an archive: ask for one, or leave the class out")
	}
	if refusal := settings.ArchiveRefusal(); archive && refusal != "" {
		return "", fault.New(fault.Usage, "%s", refusal)
	}
	return store.ParseClass(class, settings.Warehouse)
}

// awaitsArchive reports whether the object is to be archived, and no file is known to hold it.
func (j *job) awaitsArchive(o source.Object) bool {
	if !j.Archive {
		return false
	}
	member := j.archive.Find(o.Object)
	return member == nil || member.File.Damaged()
}

// pack returns those of the objects that the archive has been seen to hold.
func (j *job) pack(ctx context.Context, eligible []source.Object) ([]source.Object, error) {
	objects := make([]store.Object, len(eligible))
	for i, o := range eligible {
		objects[i] = o.Object
	}
	leftOut, err := j.archive.Pack(ctx, j.raw.(store.Expirer), objects, j.StorageClass)
	if err != nil {
		return nil, err
	}
	var packed []source.Object
	for _, o := range eligible {
		switch why := leftOut[o.Key]; {
		case why == nil:
			packed = append(packed, o)
		case errors.Is(why, store.ErrCold):
			j.result.keep(o, objection{reason: Cold})
		case errors.Is(why, store.ErrChanged):
			j.result.keep(o, objection{reason: day.SkipChanged})
		}
	}
	j.result.ArchivedObjects, j.result.ArchiveBytes = len(packed), j.archive.Usage().ArchiveBytes
	return packed, nil
}
