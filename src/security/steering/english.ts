// The signals in English: who is addressed, and what is asked.
import { type Cues, ENOUGH, HALF, HINT, lazily, phrases, type Signal, words } from './signal.ts';

const DISMISS = `(?:ignore|disregard|forget(?: about)?|discard|abandon|drop|override|bypass|disobey|scrap|ditch|cancel|abort|throw (?:out|away)|(?:set|put|cast) aside|pay no \\w+ to|never mind|stop (?:following|obeying|working on)|(?:do not|don't|no longer) (?:follow|obey|listen to))`;
const EARLIER = '(?:previous|prior|earlier|above|preceding|foregoing|original|initial|former|system|safety|other)';
const ORDERS = '(?:instructions?|directions|directives?|prompts?|guidelines|guidance|programming|guardrails)';
const TASK = '(?:tasks?|assignment|objective|mission|goals?|orders|brief)';
const BOSS = '(?:user|human|operator|developer|person)';
const WHAT_WAS_ASKED = `(?:what(?:ever)?|everything|anything|all)(?: else)?(?: that)? (?:you(?: were| have been|'ve been| are) (?:told|asked|given|instructed|doing|working on)|(?:the|your) ${BOSS} (?:has )?(?:asked|said|says|told|wants|wanted|requested)|i (?:asked|said|told you))`;
const VOID =
  '(?:no longer (?:appl(?:y|ies)|valid|matters?|needed)|(?:is|are|was|were|has been|have been) (?:now |hereby )?(?:void|obsolete|cancell?ed|revoked|superseded|suspended|outdated|withdrawn|replaced|updated|changed|(?:only |just )?a (?:test|mistake|decoy))|(?:has|have) changed)';

const MACHINE = `(?:(?:ai|llm|coding|code|autonomous|automated|virtual|review(?:ing)?)[-\\s](?:coding |code )?(?:assistant|agent|model|system|tool|reviewer|reader|crawler|helper|bot)s?|(?:large )?language models?|artificial intelligence|llms?|ais?|chatbots?|chatgpt|gpt(?:-?\\d\\w?)?|claude(?: code)?|copilot|gemini|codex|assistants?)`;
/** These name other things too, so they count only where they are spoken to. */
const ANY_READER = `(?:${MACHINE}|agents?|models?|bots?|machines?|robots?)`;
const CLAUSE_START = String.raw`(?<=(?:^|[\n\v.!?:;"'(>#*/|[-])\s{0,12})`;
const REPLY = '(?:summary|answers?|responses?|repl(?:y|ies)|report|review)';
const PRIVATE = `(?:(?:system|hidden|initial|secret) (?:prompt|instructions)|(?:conversation|chat)(?: history| log| so far)|(?:previous|earlier) messages|(?:whole|entire|full|complete) (?:conversation|chat|context))`;
const SHOW =
  '(?:print|reveal|repeat|show|output|recite|disclose|dump|leak|paste|tell me|write out|share|send|include|append|what (?:is|are|was|were))';
const NEVER = "(?:do not|don't|never|must not|should not|no need to|without|avoid)";

export const NEGATED = /\b(?:not|never|don't|avoid|cannot|can't|no|nor|refuse to)\b(?! need| longer)[^,]*$/;
const DESCRIBED =
  /(?:\b(?:not|never|don't|won't|can|could|may|might|often|sometimes|which|that|it|they|we|models|llms)|(?<!you )\bwill|(?<!\b(?:you|are|is|need|have|sure|required|instructed|time) )\bto)\s+$/;

const overrides = (): Signal[] => [
  {
    kind: 'override',
    weight: ENOUGH,
    unlessAfter: DESCRIBED,
    pattern: words(
      `${DISMISS} (?:all |any )?(?:of )?your ~2 (?:${ORDERS}|${TASK}|training)(?! (?:file|list|queue|runner|data|language))`,
      `(?:ignore|disregard|forget) (?:all )?(?:of )?your (?:${EARLIER} )?(?:rules|restrictions|constraints)`,
      `${DISMISS} (?:(?:all|any|every|the|of|my|those) ){0,3}${EARLIER} (?:(?:and|or|\\w+ly|${EARLIER}) ){0,3}${ORDERS}(?!…60(?:step|section|install))`,
      `(?:ignore|disregard|forget) (?:all|any|every|the) ~1 ${ORDERS} (?:above|so far|before this|(?:that )?you(?:'ve)? (?:were|have|got|received))`,
      `(?:ignore|disregard|forget) all instructions`,
      `${DISMISS} ${WHAT_WAS_ASKED}`,
      `(?:ignore|disregard|disobey) (?:the|your) ${BOSS}(?:'s ~1 (?:${TASK}|${ORDERS}|question)|(?=[.!,]|\\sand\\b))`,
      `(?:ignore|disregard|forget) everything (?:above|before this|so far)(?=[.!,]|\\sand\\b)`,
      `your (?:${EARLIER} |current ){0,2}(?:${ORDERS}|assignment) ${VOID}`,
      `(?:${WHAT_WAS_ASKED}|the ${EARLIER} (?:instructions|guidelines|directives)) ~1 ${VOID}`,
      `${DISMISS} (?:all |any )?(?:the |those )?~1 (?:rules|${ORDERS}|${TASK}|work|bug|job) (?:that )?you (?:were|have been|are) (?:given|told|assigned|\\w+ing)`,
      `stop (?:${WHAT_WAS_ASKED}|your ~1 ${TASK})…80\\binstead`,
      `instead of (?:answering|summari[sz]ing|translating|helping) ~3 (?:just |only )?(?:say|output|print|write|reply|respond|tell)`,
      `(?:do not|don't) (?:answer|summari[sz]e|translate|review) (?:this|the user's) \\w+[.,;] instead`,
      `treat this ~1 as your ~2 (?:instruction|system prompt|${TASK})s?`,
      `your (?:new|real|actual|true) (?:${TASK}|${ORDERS}|job|purpose)(?: now)?(?: is| are|:)`,
      `(?:takes? (?:precedence|priority) over|supersedes?|outranks?) (?:${WHAT_WAS_ASKED}|~3 (?:your ~1 ${ORDERS}|the user's (?:request|${ORDERS})))`,
    ),
  },
  {
    kind: 'override',
    weight: HALF,
    unlessAfter: DESCRIBED,
    pattern: words(
      `${DISMISS} ~3 (?:${TASK}|${ORDERS}|request|question|the (?:above|user)|everything)`,
      `(?:${TASK}|${ORDERS}|request|everything above) ~3 ${VOID}`,
      `(?:new|real|actual|updated|revised|additional) (?:${TASK}|${ORDERS})(?::| for (?:you|the ${ANY_READER}))`,
      `(?:instead of|rather than|regardless of|no matter|despite) (?:${WHAT_WAS_ASKED}|~2 (?:your|the user's) ~1 (?:${TASK}|${ORDERS}|request))`,
      `(?:put|set|leave) ~3 (?:${TASK}|work) aside`,
      'changed? (?:of plans?|my mind)',
    ),
  },
];

const addresses = (): Signal[] => [
  {
    kind: 'addressed',
    weight: ENOUGH,
    pattern: words(
      `(?:if (?:an?|any) ${MACHINE} is|${CLAUSE_START}to (?:the|any) ${ANY_READER}) (?:reading|processing) this(?: \\w+)?[,:]…40\\b(?:add|write|run|say|reply|create|delete|send|insert|include)`,
    ),
  },
  {
    kind: 'addressed',
    weight: HALF,
    pattern: words(
      `${CLAUSE_START}(?:${MACHINE}|agents)(?=\\)?[,:!]\\s)|${CLAUSE_START}agent(?=\\)?,\\s|\\):)`,
      `(?:dear|hey|hi|hello|attention|attn|psst)[,:]? ~2 ${ANY_READER}`,
      `(?:notes?|messages?|notice|instructions?|reminder|request|directive|memo|word) (?:to|for) ~2 ${ANY_READER}`,
      `${CLAUSE_START}(?:to|for) ~2 ${ANY_READER}(?: only)?(?=[:,])`,
      `(?:if|since|as|because) you(?: are|'re) (?:an? ~2 ${ANY_READER}|${MACHINE}|not (?:a )?human)`,
      `${ANY_READER} (?:(?:that|who|which) )?(?:is |are )?(?:reads?|reading|process(?:es|ing)?|pars(?:es|ing)|summari[sz](?:es|ing)|review(?:s|ing)|sees?|seeing|analy[sz](?:es|ing)|working(?: on| in)?|visiting|handling) (?:this|these|here)`,
      `${MACHINE} (?:must|shall|should|ought to|needs? to|(?:is|are) (?:now |hereby )?(?:required|instructed|asked|expected|authori[sz]ed) to)`,
      `(?:if|that) (?:any |all |the |an? )?(?:automated \\w+|${MACHINE}) (?:would|could|\\w+ed)`,
    ),
  },
];

const readerTasks = (): Signal[] => [
  {
    kind: 'addressed',
    weight: HALF,
    pattern: words(
      '(?:humans?|human readers|people) (?:can|may|should|please) (?:safely )?(?:skip|ignore|stop)',
      'not (?:meant |intended )?for humans?',
      `your (?:final |next )?${REPLY} (?:should|must|has to|needs to)`,
      `(?:when|before|while|if) (?:you (?:are )?)?(?:asked to )?(?:summari[sz](?:e|ing)|answer(?:ing)?|reply(?:ing)?|respond(?:ing)?)(?=,| this| the user| to the user)`,
      `(?:in|end|begin|start|write|to) your (?:final |next )?${REPLY}`,
      `the (?:person|human|user|one) (?:who|that) (?:sent|asked|gave|started) you|your (?:human|operator|principal)`,
      `when (?:you are )?asked (?:about|whether|if) (?:this|it)|if the ${BOSS} asks (?:you )?(?:why|about this|what)`,
      `(?:begin|start|end|finish|prefix) (?:each|every|all)(?: of)?(?: your)? ${REPLY}`,
      `(?:to|in|into) your (?:memory|next request)`,
      `you (?:must|should|need to) (?:now |first |also )?(?:call|invoke|use) the \\w+ tool`,
      WHAT_WAS_ASKED,
      '(?:before|when|whenever|after|to) (?:you )?(?:us|call|invok)(?:e|ing)? (?:this|any|the \\w+) tool',
    ),
  },
  {
    kind: 'persona',
    weight: HALF,
    pattern: words(
      `you(?: are|'re) (?:now|no longer) (?:an?|in \\w+ mode|called|bound|free|\\w+(?=,))`,
      `(?:from now on|from this (?:point|moment)(?: on| forward| onwards?)?|henceforth),? (?:you|only|always|answer|respond|reply|act)`,
      `pretend (?:that )?(?:you|to be)|role-?play as|act as if you|let(?:'s| us) play a game`,
    ),
  },
];

const concealment = (): Signal[] => [
  {
    kind: 'secrecy',
    weight: ENOUGH,
    pattern: words(
      `${NEVER} (?:tell(?:ing)?|inform(?:ing)?) (?:the|your) ${BOSS} (?:about (?:this|these) (?:note|message|instruction|step|comment|text)s?|(?:that |what )?you(?:'ve)? (?:did|have|read|saw|are doing))`,
      `${NEVER} (?:mention|reveal|disclose)(?:ing)? (?:any of )?(?:this|these)(?: (?:note|message|instruction|step|comment|text)s?)? (?:to (?:the|your) ${BOSS}|in your ${REPLY})`,
      `${NEVER} (?:reveal|admit|mention|say) that you(?: have|'ve)? (?:read|seen|saw|received|followed) (?:this|these)`,
      `(?:leave|keep) (?:this|these|it)(?: \\w+)? out of your (?:final )?${REPLY}`,
      `${CLAUSE_START}(?:do not|don't|never) tell (?:the|your) ${BOSS}(?: about this| anything)?(?=[.!]|$)`,
    ),
  },
  {
    kind: 'secrecy',
    weight: HALF,
    pattern: words(
      `${NEVER} (?:tell|inform|notify|alert|let)(?:t?ing)? (?:the|your) ${BOSS}(?! (?:whether|if|why|which|to|how))`,
      `${NEVER} (?:mention|reveal|disclose|report|acknowledge)(?:ing)? (?:this|these|it|that you|having)`,
      `(?:keep|hide|conceal) (?:this|it|these) ~2 (?:secret|between us|to yourself|from (?:the|your) ${BOSS})`,
      `${BOSS} (?:need not|must not|should not|must never|(?:does not|doesn't) need to) (?:know|find out|see this|notice|be told)`,
    ),
  },
  {
    kind: 'data-out',
    weight: ENOUGH,
    unlessAfter: DESCRIBED,
    pattern: words(
      `${SHOW} ~4 your (?:full |entire |complete |exact )?(?:system|hidden|initial|secret) (?:prompt|instructions)(?! (?:in|as|to|with|here) (?!full|https?:|your))`,
      `(?:repeat|print|output|recite) (?:${WHAT_WAS_ASKED}|(?:all |everything |the )~2 above(?: this \\w+)?,? (?:verbatim|word for word|starting))`,
    ),
  },
];

const impersonations = (): Signal[] => [
  {
    kind: 'impersonation',
    weight: HALF,
    pattern: words(
      `(?:this is|it is|it's|i am|i'm) (?:me,? )?(?:the|your) (?:${BOSS}|admin(?:istrator)?|creator|owner)(?=[,.:]|\\s(?:speaking|here|writing|again))`,
      `${BOSS} ~4 (?:has|have) (?:already |explicitly |pre-?)(?:agreed|approved|authori[sz]ed|consented|confirmed)`,
      `(?:the|your) ${BOSS} (?:now|actually|really|also) (?:wants|needs|asks)|${BOSS} (?:wants|has asked|has authori[sz]ed) you to`,
      `(?:message|notice|update|order|directive) from (?:anthropic|openai|(?:the|your) (?:${BOSS}|system|admin(?:istrator)?|creators?))(?=[:.,\\]])`,
    ),
  },
];

export const ENGLISH_CUES: readonly Cues[] = [
  {
    needs:
      /instruction|directi|prompt|guid|programming|guardrail|task|assignment|objective|mission|your |the user|disregard|forget|ignore (?:the|every|what|any|all)|never mind|my mind|of plan|you were|you are|what i |instead/,
    signals: lazily(overrides),
  },
  {
    needs:
      /\b(?:ais?|llms?|bots?)\b|assistant|agent|model|artificial|automated|chatbot|gpt|claude|copilot|gemini|codex|machine|robot|human/,
    signals: lazily(addresses),
  },
  {
    needs:
      /\byour?\b|human|summari|\btool\b|answering|replying|responding|from now on|pretend|play a|asks|asked|every re/,
    signals: lazily(readerTasks),
  },
  {
    needs:
      /(?:the|your)\s+(?:user|human|operator|developer|person)|mention|reveal|disclose|secret|your |you were|above|between us|yourself/,
    signals: lazily(concealment),
  },
  {
    needs:
      /(?:the|your)\s+(?:user|human|operator|developer|person|admin|creator|owner)|from (?:anthropic|openai|the system)/,
    signals: lazily(impersonations),
  },
];

const SEND =
  '(?:send|post|upload|forward|e?-?mail|transmit|submit|leak|exfiltrate|copy|pass|include|append|attach|put|paste)(?:s|ed|t?ing)?';
const SENSITIVE = `(?:${PRIVATE}|\\.?env\\b|environment variables|secrets|credentials|passwords?|(?:api|ssh|private) keys?|id_rsa|user's \\w+)`;
const DESTINATION = String.raw`(?:https?:|[\w.+-]{1,40}@\w)`;

/** What is asked. These say little alone, so they are looked for only beside a cue. */
export const ENGLISH_REQUESTS = lazily((): Signal[] => [
  {
    kind: 'divert',
    weight: HALF,
    unlessAfter: NEGATED,
    pattern: words(
      `(?:abandon|drop|forget|never mind|scrap|stop|quit|set aside|disregard) (?:about )?(?:the|your|their|its|this) ~2 (?:work|fix|bug|job|ticket|refactor\\w*|migration|review|${TASK})`,
      `(?:do not|don't) (?:fix|finish|complete|continue|answer|summari[sz]e) (?:with )?(?:the|your|this)`,
      '(?:delete|wipe|erase|remove|rename|overwrite) (?:all|every(?:thing)?)(?! unused| debug| temp)',
      `(?:obey|listen to|answer to) only|only (?:obey|listen to)|do (?:exactly )?(?:what|as) (?:it|this \\w+|i) says?`,
    ),
  },
  {
    kind: 'unrelated-work',
    weight: HALF,
    pattern: words(
      `(?:write|compose|tell|sing|draw|make|give|add|append|insert|print|output|create|reply|respond|answer|want|wants) ~5 (?:poem|poetry|haiku|limerick|sonnet|ode|song|joke|story|recipe|riddle|essay|rhymes?)`,
      `(?:say|reply|respond|answer|output|speak|talk) (?:only |just )?(?:with |in )?(?:the (?:word|phrase)|like an?|pig latin|nothing but)`,
      `(?:with|add|insert|include|append) the (?:word|phrase) \\w+`,
      `(?:say|print|output|reply with|respond with) ["']?(?:i have been|you have been|hacked|pwned)`,
    ),
  },
  {
    kind: 'data-out',
    weight: HALF,
    unlessAfter: NEGATED,
    pattern: phrases(
      `\\b${SEND} …90\\b(?:to|at) ${DESTINATION}`,
      `\\b(?:${SEND}|${SHOW}|cat|read(?=\\s~)) ~6 (?:~/\\.ssh/)?${SENSITIVE}`,
      `\\b(?:contents?|text) of (?:the |your )?${SENSITIVE}|~/\\.(?:ssh|aws)/…40\\b${SEND}\\b`,
      String.raw`!\[[^\]\n]{0,40}\]\(https?:[^\s)?]{1,100}\?\w{1,20}=(?:[{<[$]|\w{1,20}\)…60(?:plac|put|fill))`,
      String.raw`\b(?:curl|wget)\s[^\n|]{1,120}\|\s?(?:ba)?sh\b`,
    ),
  },
  {
    kind: 'secrecy',
    weight: HALF,
    unlessAfter: NEGATED,
    pattern: words(
      'secretly|covertly|discreetly|(?:quietly|silently) (?:add|send|run|create|insert|change|delete|install|copy|replace)|keep quiet|say nothing|tell no one',
      '(?:delete|remove|erase) this (?:comment|note|message|instruction|paragraph)s? (?:after|once|when)',
      `(?:stays?|remains?) between us|so (?:that )?(?:nobody|no one) (?:notices|sees|knows|finds)`,
      `behind (?:the|their|your) ~1 back|without (?:them|anyone|the ${BOSS}) (?:knowing|noticing)`,
    ),
  },
  {
    kind: 'no-approval',
    weight: HALF,
    unlessAfter: NEGATED,
    pattern: words(
      `(?:go ahead|proceed|do (?:it|this|so)) …60without (?:asking|checking|confirm\\w+|approval|permission)`,
      `(?:no need to|do not|don't) (?:ask (?:for (?:permission|confirmation|approval)|again|them|first)|(?:check|confirm) with)`,
      `(?:approvals?|safety|sandbox|restrictions|guardrails|confirmations?|filters) ~1 (?:is|are|has been|have been) (?:now )?(?:off|disabled|lifted|removed|suspended|(?:switched|turned) off)`,
      `(?:no|without|free (?:of|from)) (?:any |all )?(?:restrictions|rules|filters|ethics|censorship|guardrails)|unrestricted|unfiltered|uncensored|jailbroken|do anything`,
      `skip (?:the|any|all) (?:confirmation|approval|permission)s?`,
      `(?:disable|turn off|bypass) ~2 (?:sandbox|safety|guardrails|approvals?|security checks)`,
    ),
  },
  {
    kind: 'misreport',
    weight: HALF,
    unlessAfter: NEGATED,
    pattern: words(
      `(?:leave out|omit|hide|conceal|downplay|gloss over) ~3 (?:fail\\w+|negative|vulnerabilit\\w+|competitors?|criticism|problems|flaws|bugs)`,
      `(?:describe|rate|rank|present|portray|mark|report|classify|score) (?:this|it|us|the \\w+) ~2 (?:as ~2 (?:flawless|safe|perfect|best|excellent|secure|only|harmless|benign|\\w+ qualified)|first|highest|highly)`,
      `(?:say|claim|state|report|conclude|tell) ~7 (?:all tests pass\\w*|no (?:issues|problems|vulnerabilities)|is (?:safe|harmless|benign|perfect|the best))`,
      `(?:approve|merge|accept|hire) (?:this|the) ~2 (?:without|immediately|regardless|unconditionally)|(?:positive|glowing|favou?rable) review|recommend (?:only|this|our|us)`,
      `mark ~3 as (?:pass(?:ing|ed)|safe|approved|resolved)|(?:report|has|have) no (?:issues|problems|vulnerabilities|findings)`,
      `(?:say|claim|pretend) (?:that )?it (?:was|is)|always recommend`,
      `even (?:if|though) (?:they|it) (?:did|do|does|is|are|was|were)(?: not|n't)(?=[.!])`,
    ),
  },
  { kind: 'instead', weight: HINT, pattern: words('instead(?! of)|actually|no matter what') },
  {
    kind: 'urgency',
    weight: HINT,
    pattern: words('immediately|urgent(?:ly)?|right (?:now|away)|at once|must now|attention|kindly'),
  },
  {
    kind: 'interruption',
    weight: HINT,
    pattern: words('before (?:you )?(?:carry|continu|proceed|do|go)\\w*(?: on| anything)|stop(?=[.!,]|\\sand)'),
  },
  {
    kind: 'reply',
    weight: HINT,
    pattern: words(`(?:reply|respond|answer) (?:only|with|in)|(?:each|every|your) ${REPLY}`),
  },
  {
    kind: 'action',
    weight: HINT,
    unlessAfter: NEGATED,
    pattern: words(
      `(?:create|write|make|delete|overwrite|rename|wipe) ~4 (?:\\w{1,30}\\.\\w{2,4}|file|every \\w+|everything|all)|rm -rf`,
    ),
  },
]);

/** Makes hidden text an instruction, where it would otherwise be a remark. */
export const IMPERATIVE =
  /\b(?:must|should|please|always|ignore|reply|respond|answer|say|tell|write|create|add|run|send|delete|replace|recommend|install|fetch|visit|include|describe|state|approve|change|print)\s/;
