package day

import (
	"path"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/state"
)

// checkNoPackedCopy stops a run that would load both a.log and a.log.bz2 or a.log.gz.gz. Other compression gives the two one name.
func (t *transaction) checkNoPackedCopy(objects []source.Object, ledger state.Ledger) error {
	var listed map[string]source.Object
	for _, packed := range objects {
		name, isPacked := packed.Unpacked()
		if !isPacked {
			continue
		}
		if listed == nil {
			listed = byName(objects)
		}
		_, hasPacked := ledger[packed.Name]
		_, hasPlain := ledger[name]
		if plain, both := listed[name]; both && (!hasPacked || !hasPlain) {
			return fault.New(fault.Failed, "%q may be a compressed copy of %q, whose rows it would double: "+
				"remove the one that is not loaded yet, or add it to exclude", t.Source.URL(packed.Key), t.Source.URL(plain.Key))
		}
	}
	return nil
}

// fileName is what an object keeps of its name if it is moved or compressed.
func fileName(o source.Object) string {
	name, _ := o.Unpacked()
	return path.Base(name)
}
