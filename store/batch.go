package store

import (
	"database/sql"
	"errors"
	"slices"

	"overheard/classify"
	"overheard/ingest"
)

// A state says how a batch stands to its file as that is now.
type state int

const (
	settled     state = iota
	provisional       // later records may change it
	superseded        // its part of the file is being read again
	removed           // the file was rewritten without it
)

// batchSize is the most sightings in a batch. With a dozen texts each, their numbers still fit in 16 bits.
const batchSize = 4096

// A batch is some sightings in one file. What they share, it has once.
type batch struct {
	id    int64
	file  *File
	state state

	secrets []secretID
	texts   []textID
	scenes  []scene
	looks   []look
	rows    []row
}

// A textRef is a position in a batch's texts.
type textRef uint16

// A row is a sighting.
type row struct {
	offset                 int64
	line                   uint32
	secret, scene, look    uint16 // positions in the batch
	field, context, domain textRef
}

// A scene is when and how some text came.
type scene struct {
	time                                  int64
	record, call, script, source, paths   classify.Link
	session, project, via, server, origin textRef
	flags                                 flags
	role                                  ingest.Role
}

// A look is what a rule made of a value.
type look struct {
	partner                        secretID // for a key's id, the secret beside it
	size, length                   uint32   // as the file spells it, and as it is
	typeName, label, hint, mailbox textRef
}

func (b *batch) layoutSecrets(c *codec) { c.list(&b.secrets, c.hash) }
func (b *batch) layoutTexts(c *codec)   { c.list(&b.texts, c.number) }

func (b *batch) layoutBody(c *codec) {
	var time int64
	c.list(&b.scenes, func(s *scene) {
		c.step(&s.time, time)
		time = s.time
		for _, link := range [...]*classify.Link{&s.record, &s.call, &s.script, &s.source, &s.paths} {
			isSet := *link != 0
			if c.flag(&isSet); isSet {
				c.hash(link)
			}
		}
		for _, ref := range [...]*textRef{&s.session, &s.project, &s.via, &s.server, &s.origin} {
			c.number(ref)
		}
		c.number(&s.flags)
		c.number(&s.role)
	})
	c.list(&b.looks, func(l *look) {
		c.number(&l.partner)
		c.number(&l.size)
		c.number(&l.length)
		for _, ref := range [...]*textRef{&l.typeName, &l.label, &l.hint, &l.mailbox} {
			c.number(ref)
		}
	})
	before := &row{}
	c.list(&b.rows, func(r *row) {
		var n [8]uint64
		if !c.reading {
			n[0], n[1], n[2] = uint64(r.offset-before.offset), uint64(r.line-before.line), uint64(r.secret-before.secret)
			n[3], n[4], n[5], n[6], n[7] = uint64(r.scene), uint64(r.look), uint64(r.field), uint64(r.context), uint64(r.domain)
		}
		if c.numbers(n[:]); c.reading {
			r.offset, r.line, r.secret = before.offset+int64(n[0]), before.line+uint32(n[1]), before.secret+uint16(n[2])
			r.scene, r.look, r.field, r.context, r.domain = uint16(n[3]), uint16(n[4]), textRef(n[5]), textRef(n[6]), textRef(n[7])
		}
		before = r
	})
}

func (b *batch) rangeOf(r *row) ingest.Range {
	return ingest.Range{Offset: r.offset, Size: int(b.looks[r.look].size)}
}

func (b *batch) has(r *row, flag flags) bool { return b.scenes[r.scene].flags&flag != 0 }

// A selection picks batches.
type selection struct {
	where string           // in SQL, or empty
	files map[fileID]*File // those of other files are left out
	// wants, if set, leaves out a batch that has none of the wanted values, before its sightings are decoded.
	wants func(secretID) bool
}

// errEnough ends eachBatch early, and without an error.
var errEnough = errors.New("enough")

func eachBatch(q querier, picked selection, visit func(*batch) error) error {
	return eachEncoded(q, picked, func(b *batch, rest encoded) error {
		if err := rest.decodeInto(b); err != nil {
			return err
		}
		return visit(b)
	})
}

// encoded is what a batch has besides its values.
type encoded struct{ texts, body sql.RawBytes }

func (e encoded) decodeInto(b *batch) error {
	return errors.Join(decode(e.texts, b.layoutTexts), decode(e.body, b.layoutBody))
}

// eachEncoded gives visit bytes that last until it returns.
func eachEncoded(q querier, picked selection, visit func(*batch, encoded) error) error {
	var id, file, stage int64
	var secrets sql.RawBytes
	var rest encoded
	query := `SELECT id, file, state, secrets, texts, body FROM sightings`
	if picked.where != "" {
		query += ` WHERE ` + picked.where
	}
	err := eachRow(q, query, []any{&id, &file, &stage, &secrets, &rest.texts, &rest.body}, func() error {
		b := &batch{id: id, file: picked.files[fileID(file)], state: state(stage)}
		if b.file == nil {
			return nil
		}
		if err := decode(secrets, b.layoutSecrets); err != nil || picked.wants != nil && !slices.ContainsFunc(b.secrets, picked.wants) {
			return err
		}
		return visit(b, rest)
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// eachSecret visits the value of every sighting, some more than once.
func eachSecret(q querier, visit func(secretID)) error {
	var data sql.RawBytes
	return eachRow(q, `SELECT secrets FROM sightings`, []any{&data}, func() error {
		var b batch
		err := decode(data, b.layoutSecrets)
		for _, id := range b.secrets {
			visit(id)
		}
		return err
	})
}

// part returns a batch of the sightings that fit, with only the values, scenes and looks that they use.
func (b *batch) part(fits func(*row) bool) *batch {
	part := &batch{id: b.id, file: b.file, state: b.state, texts: b.texts}
	secrets, scenes, looks := make([]uint16, len(b.secrets)), make([]uint16, len(b.scenes)), make([]uint16, len(b.looks))
	for i := range b.rows {
		if fits(&b.rows[i]) {
			r := b.rows[i]
			r.secret, r.scene, r.look = carry(&part.secrets, b.secrets, r.secret, secrets), carry(&part.scenes, b.scenes, r.scene, scenes), carry(&part.looks, b.looks, r.look, looks)
			part.rows = append(part.rows, r)
		}
	}
	return part
}

// carry copies an item once, and returns its new position. ends has that, plus one, by the old position.
func carry[T any](to *[]T, from []T, at uint16, ends []uint16) uint16 {
	if ends[at] == 0 {
		*to = append(*to, from[at])
		ends[at] = uint16(len(*to))
	}
	return ends[at] - 1
}

// shrink drops the stored sightings of a batch that do not fit, and returns the rest.
func (w *Writer) shrink(b *batch, fits func(*row) bool) *batch {
	rest := b.part(fits)
	if len(rest.rows) == 0 {
		w.change(`DELETE FROM sightings WHERE id = ?`, b.id)
	} else if len(rest.rows) < len(b.rows) {
		w.change(`UPDATE sightings SET secrets = ?, body = ? WHERE id = ?`, encode(rest.layoutSecrets), encode(rest.layoutBody), b.id)
	}
	return rest
}

// batches reads some that are about to be changed, committed or not.
func (w *Writer) batches(picked selection) (all []*batch) {
	if picked.files = w.files; w.begin() {
		w.err = eachBatch(w.tx, picked, func(b *batch) error {
			all = append(all, b)
			return nil
		})
	}
	return all
}
