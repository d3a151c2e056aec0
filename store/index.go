package store

import (
	"cmp"
	"errors"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"overheard/classify"
	"overheard/detect"
	"overheard/ingest"
)

// An index has some values' sightings within a view's scope, by value.
type index struct {
	idSet
	batches []*batch // by path
	refs    []ref
	ends    []uint32 // by value: where its refs end
	// openings has each batch's file's.
	openings []session
	// lent are the sightings of aliases, by the finding that they count for.
	lent map[secretID][]ref
}

// A ref names a sighting.
type ref struct {
	batch uint32
	row   uint16
	piece bool // it is lent by a cut-off copy
}

func (x *index) refsOf(n int) []ref {
	if n == 0 {
		return x.refs[:x.ends[0]]
	}
	return x.refs[x.ends[n-1]:x.ends[n]]
}

func (x *index) at(ref ref) (*batch, *row) {
	b := x.batches[ref.batch]
	return b, &b.rows[ref.row]
}

// indexOf indexes all values of a kind. That of the credentials is made once, as aliases need it too.
func (v *View) indexOf(kind detect.Kind) (*index, error) {
	if v.indexes[kind] != nil {
		return v.indexes[kind], nil
	}
	if err := v.needCredentials(v.tx); err != nil {
		return nil, err
	}
	credentials := v.credentials.cursor()
	x, err := v.index(func(id secretID) bool { return credentials.has(id) == (kind == detect.Credential) })
	v.indexes[kind] = x
	return x, err
}

// spareBatches hold those of which only a part is kept.
var spareBatches = sync.Pool{New: func() any { return new(batch) }}

// batchesOf returns, by path, batches that have only the wanted values' sightings. It decodes on every core.
func (v *View) batchesOf(wants func(secretID) bool) (batches []*batch, err error) {
	var decoders errgroup.Group
	decoders.SetLimit(2 * runtime.GOMAXPROCS(0))
	err = eachEncoded(v.tx, selection{files: v.files}, func(b *batch, rest encoded) error {
		wanted := make([]bool, len(b.secrets))
		for i, id := range b.secrets {
			wanted[i] = wants(id)
		}
		if !slices.Contains(wanted, true) {
			return nil
		}
		batches, rest = append(batches, b), encoded{slices.Clone(rest.texts), slices.Clone(rest.body)}
		decoders.Go(func() error {
			if !slices.Contains(wanted, false) {
				return rest.decodeInto(b)
			}
			whole := spareBatches.Get().(*batch)
			defer spareBatches.Put(whole)
			whole.id, whole.file, whole.state, whole.secrets, whole.texts = b.id, b.file, b.state, b.secrets, nil
			if err := rest.decodeInto(whole); err != nil {
				return err
			}
			*b = *whole.part(func(r *row) bool { return wanted[r.secret] })
			return nil
		})
		return nil
	})
	err = errors.Join(err, decoders.Wait())
	slices.SortFunc(batches, func(a, b *batch) int { return cmp.Or(cmp.Compare(a.file.Path, b.file.Path), cmp.Compare(a.id, b.id)) })
	return batches, err
}

func (v *View) index(wants func(secretID) bool) (*index, error) {
	batches, err := v.batchesOf(wants)
	if err != nil {
		return nil, err
	}
	x, sightings, values := &index{batches: batches}, 0, 0 // the last counts some more than once
	for _, b := range batches {
		sightings, values = sightings+len(b.rows), values+len(b.secrets)
	}
	if v.sources == nil {
		v.sources = v.namedSources()
	}
	x.openings = make([]session, len(x.batches))

	// A counting sort, which leaves each value's sightings in the order of the batches.
	x.grow(values)
	x.ends = make([]uint32, 0, values)
	for i, b := range x.batches {
		x.openings[i] = b.file.opening()
		for j, id := range b.secrets {
			n, _ := x.add(id)
			b.secrets[j] = secretID(n) // from here on only the index knows the ids
		}
		x.ends = x.ends[:len(x.ids)]
		for j := range b.rows {
			x.ends[b.secrets[b.rows[j].secret]]++
		}
	}
	var start uint32
	for n, count := range x.ends {
		x.ends[n], start = start, start+count
	}
	x.refs = make([]ref, sightings)
	for i, b := range x.batches {
		for j := range b.rows {
			end := &x.ends[b.secrets[b.rows[j].secret]]
			x.refs[*end] = ref{batch: uint32(i), row: uint16(j)}
			*end++
		}
		b.secrets = nil
	}
	return x, nil
}

func (v *View) textIn(b *batch, ref textRef) string { return v.texts.at(b.texts[ref]) }

// packed is a sighting with all that it shares with others.
type packed struct {
	ref
	scene                                 scene
	offset                                int64
	line, size                            uint32
	session, project, via, server, origin textID
	field, context, typeName, label       textID
}

func (x *index) packedAt(ref ref) packed {
	b, r := x.at(ref)
	s, l, ids := &b.scenes[r.scene], &b.looks[r.look], b.texts
	return packed{
		ref, *s, r.offset, r.line, l.size,
		ids[s.session], ids[s.project], ids[s.via], ids[s.server], ids[s.origin], ids[r.field], ids[r.context], ids[l.typeName], ids[l.label],
	}
}

// unpack sets every field of a sighting.
func (v *View) unpack(x *index, p *packed, s *classify.Sighting) {
	b, scene, texts := x.batches[p.batch], &p.scene, v.texts
	s.File, s.OnDisk, s.Offset, s.Size, s.Line = &b.file.File, b.file.OnDisk && b.state != removed, p.offset, int(p.size), int(p.line)
	s.Record, s.Call, s.Script, s.Source, s.Paths, s.Role = scene.record, scene.call, scene.script, scene.source, scene.paths, scene.role
	s.Time, s.Session, s.Project = timeOf(scene.time), texts.at(p.session), texts.at(p.project)
	s.Via, s.Server, s.Origin = texts.at(p.via), texts.at(p.server), texts.at(p.origin)
	s.Field, s.Context, s.Type, s.Label = texts.at(p.field), texts.at(p.context), texts.at(p.typeName), texts.at(p.label)
	scene.flags.setIn(s)
	s.Bare = s.Bare || p.piece // what a rule made of a piece does not describe the whole

	// A record from before the file names its session belongs to the start of it.
	if scene.time == 0 || s.Session == "" || s.Project == "" {
		opening := &x.openings[p.batch]
		s.Time, s.Session, s.Project = cmp.Or(s.Time, opening.first), cmp.Or(s.Session, opening.name), cmp.Or(s.Project, texts.at(opening.project))
	}
	if s.Source != 0 && v.sources[s.Source] != nil {
		s.TieTo(v.sources[s.Source])
	}
	if b.state == provisional && s.Role == ingest.Shell && s.Offset < v.resent[ingest.SessionKey(s.Session)] {
		s.Sent = true // it waited for a turn, and a fork took one
	}
}
