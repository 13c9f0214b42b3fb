package engine

// Times bound the events of some rows, in Unix milliseconds. The zero value is for rows that have no time.
type Times struct {
	First, Last int64
	Any         bool
}

// Plus returns the bounds of both sets of rows.
func (t Times) Plus(other Times) Times {
	switch {
	case !t.Any:
		return other
	case !other.Any:
		return t
	}
	return Times{First: min(t.First, other.First), Last: max(t.Last, other.Last), Any: true}
}
