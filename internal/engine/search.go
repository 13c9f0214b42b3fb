package engine

// Search is what the files of a day hold of a request's values, by a name for each file's present content.
type Search map[string]Found

// Found is what one file holds, or several.
type Found struct {
	Rows   int64 `json:"rows,omitempty"`    // To erase.
	ByWord int64 `json:"by_word,omitempty"` // Of those, with a value only in extra_fields or unparsed_line.
	// Hidden rows have a value, and were deleted by position, which leaves their bytes in the file.
	Hidden int64 `json:"hidden,omitempty"`
	// Mentions counts, by column, the rows that stay although a value is a word of that column.
	Mentions map[string]int64 `json:"mentions,omitempty"`
}

// NeedsRewrite reports whether a file has bytes to erase.
func (f Found) NeedsRewrite() bool { return f.Rows+f.Hidden > 0 }

// Add counts in what another file or day holds.
func (f *Found) Add(more Found) {
	f.Rows, f.ByWord, f.Hidden = f.Rows+more.Rows, f.ByWord+more.ByWord, f.Hidden+more.Hidden
	if f.Mentions == nil {
		f.Mentions = map[string]int64{}
	}
	for column, rows := range more.Mentions {
		f.Mentions[column] += rows
	}
}

// Total returns what all the files hold.
func (s Search) Total() (total Found) {
	for _, f := range s {
		total.Add(f)
	}
	return total
}
