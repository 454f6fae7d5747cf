// The only words from the wire that a report shows. A word that could be a name, or say what a room is about, has no place here.

/** What Switch's routes, headers, fields and terms are made of. */
const PROTOCOL = `
accept accepted accepts action active activity actor add addressed addressing admin agent agents alias aliases alive all
always anyone api application approval archive archived args arguments artifact assumable assume at attach attached
attachment attachments auth authorization beat behalf body bridge bridges by bytes cache call can cancel capabilities
caption changed channel channels chat chats children claim claimed client close closed code collaborations color command
commands compact config connect connected connection connector contains content context contract contracts control
controls cookie count create created creation current cursor custom data date declaration deeplink default define
delegate delete deleted delivered description detail direct directory disconnected display document documents dormant
duration edit elided email enabled encoding epoch error event events evicted exchange exclusive expected experimental
expires extensions external failed fastmcp field file filename files filter flag flags follow form gap gateway general
generation get greetings group groups head header headers health heartbeat held history holder holders html http https
icon id identity ids include info initialize initialized input instructions integration internal interrupt interval
invite invocation items join json jsonrpc key kind known label lapsed last leases leave length level lifecycle limit
link linked links list listeners live load loc location logging login main matrix mcp me media mediation member members
membership message messages meta metadata method mimetype missed missing mode model models moderation more ms msg
multipart mxc name names next note notice notifications oauth octet offline ok oldest online opening operation
operations ops options origin outcome overwrite owner owns package packages page parameters params parent participant
participants password patch path payload ping placements plain platform policy poll pong position post pre prefix
presence present preview private profile prompts properties protocol provider public put query range read reason
receives reference references refused register release released remedy remove renew replies reporting request requester
required reset resource resources response result resumed retry role roles room rooms root routed rule rules runtime
schema scope seconds security send sender seq sequence server session sessions set since single size socket source spawn
speaks sse start state status statuses stream structured subagent subagents subscribe subscription summary support
supported surface switch takeover target task tasks text thread threads ticket time timeout timestamp title tool tools
total transfer transport truncated trust turn type types typing unfenced unsupported update updated upload url user
username users uuid validation value version visibility warning web websocket workspace wrap write ws x`

/** What makes a refusal or a finding readable. */
const PROSE = `
a about address after again allowed already also an and another answer answered answers any app apps are arrived as
asked authenticated authorized away back bad be been before believes bootstrap both broke busy but calling came cannot
capable check chose come console could currently cut deep did do does doing downloaded earlier econnrefused econnreset
either end enotfound etimedout exist exists failure fix flow for forbidden found from gave given got had has have help
here if in instead int integer into invalid is it its kept left lists log logged lost made many may mention mentioned
most must needs new no none not nothing null number object of off on once one only open opened or order other out outage
outside over part permission permitted person point port posted posts reach reached ready registered registration report
requests right run s same second senders sent shape should so stand stayed still stopped string such take taken than
that the their them there these this those through to token too tried try twice two unauthorized unchanged unexpected
unknown until up upgrade uploaded valid wait waited was were when where which while who whole with without works wrong
yet you your`

export const WORDS: ReadonlySet<string> = new Set(`${PROTOCOL}${PROSE}`.trim().split(/\s+/))
