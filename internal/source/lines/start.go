package lines

// Start returns the first bytes of the content, after any byte order mark. It is valid until the first line is read.
func (r *Reader) Start() []byte { return r.buf[r.start:] }
