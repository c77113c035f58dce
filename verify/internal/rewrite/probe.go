package rewrite

import (
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// Probes plants statements that log when they are reached, and by which test. Each line of the log is
// a site's number, the test's file and the test's name, between tabs. Either of the latter may be empty.
// A probe that cannot write the log fails its test, so that silence means that it was not reached.
type Probes struct {
	// Log is the file's absolute path.
	Log          string
	sites, files int
}

// Sampled stands for the name in the log, once a site is so busy that only some of its tests are noted.
const Sampled = "*"

// A planting is the work on one file.
type planting struct {
	syntax.Probing
	file  *syntax.File
	log   string
	index int
	edits []edit
}

func (p *Probes) start(f *syntax.File) *planting {
	p.files++
	return &planting{Probing: f.Traits().Spelling.Probes(), file: f, log: p.Log, index: p.files}
}

// Plant returns the file with a probe before each statement, and the site that stands for each.
// One that can have no probe shares that of the statement around it, or else has no site.
func (p *Probes) Plant(f *syntax.File, statements []*syntax.Node) (source []byte, sites map[*syntax.Node]int) {
	work := p.start(f)
	sites = map[*syntax.Node]int{}
	places, planted := map[*syntax.Node]map[*syntax.Node]place{}, map[place]int{}
	for _, statement := range statements {
		for n := statement; n.Parent != nil && (n == statement || !isDefinition(n)); n = n.Parent {
			if places[n.Parent] == nil {
				places[n.Parent] = work.placesIn(n.Parent)
			}
			at, ok := places[n.Parent][n]
			if !ok {
				continue
			}
			if planted[at] == 0 {
				p.sites++
				planted[at] = p.sites
				work.plant(at, work.spell(work.Call, n, p.sites))
			}
			sites[statement] = planted[at]
			break
		}
	}
	if len(sites) == 0 {
		return nil, nil
	}
	return work.finish(p.sites), sites
}

func isDefinition(n *syntax.Node) bool {
	d := n.File().DefinitionOf(n)
	return n.Is(syntax.Function) && d != nil && d.Node == n
}

// A place is where a probe goes. With a wrapper, the code from start to end goes inside that.
type place struct {
	start, end int
	wrapper    string
}

func (w *planting) plant(at place, call string) {
	opening, closing, _ := strings.Cut(strings.Replace(at.wrapper, "$PROBE", call, 1), "$CODE")
	if at.wrapper == "" {
		opening = w.statement(call, at.start)
	}
	w.edits = append(w.edits, edit{at.start, at.start, opening})
	// What closes one wrapper comes before what opens the next statement.
	if closing != "" {
		w.edits = slices.Insert(w.edits, 0, edit{at.end, at.end, closing})
	}
}

// statement spells code so that it can stand before the statement at an offset.
func (w *planting) statement(code string, at int) string {
	margin := w.file.Source[strings.LastIndexAny(w.file.Source[:at], "\r\n")+1 : at]
	if w.Indented && strings.TrimSpace(margin) == "" {
		return code + "\n" + margin
	}
	return code + "; "
}

func (w *planting) spell(template string, at *syntax.Node, site int) string {
	path := ""
	for around := range at.Ancestors() {
		if around.Form == syntax.Namespace {
			path += w.Outward
		}
	}
	return strings.NewReplacer("$PATH", path, "$FILE", strconv.Itoa(w.index), "$SITE", strconv.Itoa(site), "$LOG", w.log,
		"$LOOKUPS", lookupsPerSite, "$SAMPLE", sampleEvery, "$SWITCH", SwitchVariable).Replace(template)
}

// Finding the test may walk the stack. That is done for a site's first hits, and then for one in many.
const (
	lookupsPerSite = "300"
	sampleEvery    = "997"
)

// finish adds the code that the probes call.
func (w *planting) finish(lastSite int) []byte {
	root := w.file.Root
	head, tail := w.spell(w.Head, root, lastSite+1), w.spell(w.Tail, root, lastSite+1)
	// A page does not end in code.
	if slices.ContainsFunc(root.Children, isPage) {
		head, tail = head+tail, ""
	}
	var ahead []edit
	if head != "" {
		ahead = []edit{w.headEdit(head)}
	}
	end := len(w.file.Source)
	return apply(w.file.Source, slices.Concat(ahead, w.edits, []edit{{end, end, tail}})...)
}

func isPage(n *syntax.Node) bool { return n.Form == syntax.Markup && len(n.Children) == 0 }

func (w *planting) headEdit(head string) edit {
	statements := w.file.Root.Children
	if !w.TopLevel {
		// The head is a list of imports, and the first statement names the package.
		return edit{statements[0].End, statements[0].End, head}
	}
	places := w.placesIn(w.file.Root)
	i := slices.IndexFunc(statements, func(n *syntax.Node) bool { return places[n] != place{} && !isPage(n) })
	at := places[statements[max(i, 0)]].start
	return edit{at, at, head + "\n"}
}

// placesIn finds the places for the children of n that run in their own right.
func (w *planting) placesIn(n *syntax.Node) map[*syntax.Node]place {
	places := map[*syntax.Node]place{}
	switch {
	case len(n.Children) == 0 || !w.runsStatements(n):
	case n.Is(syntax.Function):
		if body := n.Child(syntax.Body); body != nil && !body.Is(syntax.Block) && w.wrapsResult(n) {
			places[body] = place{body.Start, body.End, w.Expression}
		}
	case !n.Is(syntax.Block):
	case w.isSequence(n):
		w.placeSequence(n, places)
	default:
		if at := w.placeAlone(n); at.wrapper != "" {
			places[n.Children[0]] = at
		}
	}
	return places
}

func (w *planting) wrapsResult(function *syntax.Node) bool {
	if w.Expression == "" || !w.ValuesOnly {
		return w.Expression != ""
	}
	result, body := function.Child(syntax.Result).Text(), function.Child(syntax.Body)
	returnsValue := function.Has("get") || result != "" && result != "void" && (!function.Has("async") || strings.Contains(result, "<"))
	return returnsValue && !body.Is(syntax.Throw)
}

// runsStatements is false where only declarations may stand, and in code that the compiler evaluates.
func (w *planting) runsStatements(n *syntax.Node) bool {
	function := n
	for ; function != nil && !function.Is(syntax.Function); function = function.Parent {
		if function.Is(syntax.Call) && function.Op == "!" {
			return false // a macro's arguments need not be code
		}
	}
	if function == nil && !w.TopLevel || w.CompileTime != "" && function.Has(w.CompileTime) {
		return false
	}
	declares := n.Is(syntax.Block) && (n.Parent.Is(syntax.Class) || n.Parent.Is(syntax.Other) && n.Parent.Form != syntax.NoForm)
	return !declares || w.ClassBodies
}

func braced(block *syntax.Node) bool {
	return strings.HasPrefix(block.Text(), "{") && (len(block.Children) == 0 || block.Children[0].Start > block.Start)
}

// isSequence reports whether a block takes any number of statements as it is written.
func (w *planting) isSequence(block *syntax.Node) bool {
	if block.Parent == nil || braced(block) {
		return true
	}
	if w.Braces == "" {
		// In "leave if done", the statement comes before its condition.
		condition := block.Parent.Child(syntax.Condition)
		return condition == nil || condition.Start < block.Start
	}
	before := w.codeBefore(block.Children[0].Start)
	return strings.HasSuffix(before, ":") || block.Parent.Is(syntax.Case) && strings.HasSuffix(before, ";")
}

// placeAlone wraps the one statement of a block that has no braces.
func (w *planting) placeAlone(block *syntax.Node) place {
	n := block.Children[0]
	at := place{start: n.Start, end: n.End}
	switch {
	case len(block.Children) > 1 || strings.HasSuffix(w.codeBefore(n.Start), "("):
	case block.Parent.Is(syntax.Case):
		at.wrapper = w.Arm
	case block.Parent.Is(syntax.Function), block.Parent.Is(syntax.If) && w.Braces == "":
		at.wrapper = w.Expression
	case block.Parent.Is(syntax.If, syntax.Loop):
		at.wrapper, at.end = w.Braces, w.pastSemicolon(n)
	}
	return at
}

func (w *planting) pastSemicolon(n *syntax.Node) int {
	if rest := strings.TrimLeft(w.file.Source[n.End:], " \t"); strings.HasPrefix(rest, ";") && !strings.HasSuffix(n.Text(), ";") {
		return len(w.file.Source) - len(rest) + 1
	}
	return n.End
}

// placeSequence reads the gaps between statements, since a node's span leaves out the parentheses around it,
// and the keyword that several declarations share.
func (w *planting) placeSequence(block *syntax.Node, places map[*syntax.Node]place) {
	from, open, leading := w.firstGap(block), 0, true
	var last place
	for _, n := range block.Children {
		gap := w.code(min(from, n.Start), n.Start)
		// The gap ends the last statement, and then opens this one.
		opening := strings.TrimLeft(gap, " \t\r\n;)")
		open -= strings.Count(gap[:len(gap)-len(opening)], ")")
		start, continues := n.Start-len(opening), open > 0 || strings.HasPrefix(opening, ",") || w.inTemplate(n, n.Start-len(opening))
		open = max(open, 0) + strings.Count(opening, "(") - strings.Count(opening, ")")
		from, leading = n.End, leading && mustLead(n)
		switch {
		case continues && last != place{}:
			places[n] = last
		case continues:
		case !leading:
			last = place{start: start, end: n.End}
			places[n] = last
		case n.Is(syntax.Call):
			end := w.pastSemicolon(n)
			places[n] = place{end, end, "; $PROBE;"}
		}
	}
}

// inTemplate reports whether no statement can start at an offset, since it lies in a page's text or in a short tag.
func (w *planting) inTemplate(n *syntax.Node, at int) bool {
	if w.Opener == "" {
		return false
	}
	before := w.codeBefore(at)
	if strings.HasPrefix(n.Text(), "?>") {
		return before == "" || !strings.ContainsAny(before[len(before)-1:], ";:{}")
	}
	return strings.HasSuffix(before, "<?=") || strings.HasPrefix(w.file.Source[at:], "<?") || !strings.Contains(w.file.Source[:at], "<?")
}

func (w *planting) firstGap(block *syntax.Node) int {
	switch first := block.Children[0]; {
	case block.Parent == nil && !isPage(first):
		return max(strings.Index(w.code(0, first.Start), w.Opener)+len(w.Opener), 0)
	case braced(block):
		return block.Start + 1
	default:
		return max(statementStart(first), min(block.Start, first.Start))
	}
}

// mustLead is true for what has to stay at the start of its block: a directive, a docstring, or the call of a parent's constructor.
func mustLead(n *syntax.Node) bool {
	if n.Is(syntax.String) {
		return len(n.Parent.Children) > 1 || n.IsDocstring()
	}
	return callsConstructor(n) && braced(n.Parent) || n.Is(syntax.Import) && strings.Contains(n.Text(), "__future__")
}

func callsConstructor(n *syntax.Node) bool {
	return strings.HasPrefix(n.Text(), "super(") || strings.HasPrefix(n.Text(), "this(")
}

// code returns a stretch of the source with blanks in place of its comments.
func (w *planting) code(start, end int) string {
	text, comments := []byte(w.file.Source[start:end]), w.file.Comments
	for _, c := range comments[sort.Search(len(comments), func(i int) bool { return comments[i].End > start }):] {
		if c.Start >= end {
			break
		}
		for i := max(c.Start, start); i < min(c.End, end); i++ {
			text[i-start] = ' '
		}
	}
	return string(text)
}

// codeBefore returns the end of the code before an offset.
func (w *planting) codeBefore(offset int) string {
	const longestComment = 4 << 10
	return strings.TrimSpace(w.code(max(0, offset-longestComment), offset))
}
