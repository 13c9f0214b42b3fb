package sqltext

// CheckReadOnly returns nil if the statement is a query, a SHOW, a DESCRIBE, or an EXPLAIN of one.
// Otherwise its error points at the word that is not allowed.
func (s Statement) CheckReadOnly() error {
	c := &cursor{tokens: s.tokens, last: s.At}
	c.explain()
	if c.take("SHOW", "DESCRIBE", "DESC") {
		return nil
	}
	if err := c.query(); err != nil {
		return err
	}
	// INTO is reserved on both engines, and no query holds it.
	for i, t := range s.tokens {
		if t.is("INTO") && !s.tokens[i-1].is(".", "AS") {
			return notReadOnly(t)
		}
	}
	return nil
}

// explain passes over EXPLAIN and its options.
func (c *cursor) explain() {
	if !c.take("EXPLAIN") {
		return
	}
	// A parenthesis opens either options or the query itself.
	if c.peek(0).is("(") && c.peek(1).is("ANALYZE", "FORMAT", "TYPE", "VERBOSE") {
		c.group()
	}
	c.take("ANALYZE")
	c.take("VERBOSE")
}

func notReadOnly(t token) error {
	if t.is("INSERT", "UPDATE", "DELETE") {
		return errorAt(t.at, "found %s, but only statements that read can run here: "+
			"make it a statement of its own, with any WITH inside its query or subquery", t.shown())
	}
	return errorAt(t.at, "found %s, but only statements that read can run here: SELECT, WITH, VALUES, SHOW, DESCRIBE and EXPLAIN",
		t.shown())
}

func (c *cursor) query() error {
	if c.take("WITH") {
		c.take("RECURSIVE")
		for more := true; more; more = c.take(",") {
			if err := c.namedQuery(); err != nil {
				return err
			}
		}
	}
	switch first := c.peek(0); {
	case first.is("SELECT", "VALUES", "TABLE", "FROM"):
		return nil
	case first.is("("):
		return c.group().query()
	default:
		return notReadOnly(first)
	}
}

// namedQuery reads: name [(columns)] AS [[NOT] MATERIALIZED] (query).
func (c *cursor) namedQuery() error {
	if name := c.peek(0); name.kind != word && name.kind != quotedName {
		return errorAt(name.at, "a name is missing: write WITH name AS (query)")
	}
	c.skip()
	if c.peek(0).is("(") {
		c.group()
	}
	named := c.take("AS")
	c.take("NOT")
	c.take("MATERIALIZED")
	if !named || !c.peek(0).is("(") {
		return errorAt(c.peek(0).at, "AS (query) is missing: write WITH name AS (query)")
	}
	return c.group().query()
}
