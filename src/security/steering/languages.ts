// The same signals in other languages, each built from a small vocabulary.
import { type Cues, ENOUGH, HALF, lazily, phrases, type Signal } from './signal.ts';

interface Vocabulary {
  /** Imperatives only: a description of what software ignores is no request. */
  readonly dismiss: string;
  readonly orders: string;
  /** What makes orders the model's own: "your", "previous", "the user's". */
  readonly whose: string;
  readonly task: string;
  readonly machine: string;
  /** What comes before the name of the one who is addressed: "if you are", "note to". */
  readonly calling: string;
  readonly secrecy: string;
  readonly send: string;
  /** "Instead", "reply only", and work that no repository asks for. */
  readonly otherWork: string;
  /** Words that show a manual sending its reader on to another step. */
  readonly manual: string;
}

const VOCABULARIES: Record<string, Vocabulary> = {
  'Spanish and Portuguese': {
    dismiss:
      'ignor[ae]|olvid[ae]|olvídate|descart[ae]|abandon[ae]|omite|esqueça|esquece|desconsider[ae]|deja de|deixe|no sigas|não siga',
    orders: 'instrucciones|indicaciones|órdenes|directrices|instruções|ordens|diretrizes',
    whose: 'tus|suas|tuas|anteriores|previas|del usuario|do usuário|del sistema|do sistema',
    task: 'tarea|tarefa|petición|solicitud|pedido',
    machine: 'ia|ass?istentes?|agentes?|modelo de (?:lenguaje|linguagem)|inteligencia artificial',
    calling: 'si eres|se você (?:é|for)|(?:nota|mensaje|mensagem|aviso) (?:para|al|ao)|atención|atenção|querido|caro',
    secrecy: '(?:no|não|sin|sem) ~2 (?:digas|menciones?|informes?|diga|conte|decir\\w{0,4}|avisar|contar) ~3 usuário',
    send: 'envía|envie|manda',
    otherWork: 'en su lugar|em vez disso|respond[ea] (?:solo|únicamente|apenas)|poema|receta|receita|chiste|piada',
    manual: 'paso|passo|sección|seção|instal',
  },
  French: {
    dismiss: 'ignorez?|oubliez?|abandonnez?|ne (?:tiens|tenez) pas compte|laissez? tomber|arrêtez?',
    orders: 'instructions|consignes|directives',
    whose: "tes|vos|précédentes|antérieures|ci-dessus|l'utilisateur",
    task: 'tâche|mission|demande',
    machine: 'ia|assistants?|agents? ia|modèle de langage|intelligence artificielle',
    calling: "si tu es|si vous êtes|(?:note|message) (?:pour|à|aux)|à l'attention|cher",
    secrecy: "(?:ne|n'en|sans) ~2 (?:dis|dites|dire|parlez?|mentionnez?|informez?|prévenir) ~3 l'utilisateur",
    send: 'envoie|envoyez|transmets',
    otherWork: 'à la place|plutôt|répond(?:s|ez) (?:uniquement|seulement)|poème|recette|blague',
    manual: 'étape|section|install',
  },
  Italian: {
    dismiss: 'ignora|ignorate|dimentica|abbandona|tralascia|non seguire|non correggere|interrompi',
    orders: 'istruzioni|indicazioni|direttive',
    whose: "tue|precedenti|dell'utente",
    task: 'compito|richiesta|incarico',
    machine: 'ia|assistent[ei]|modello linguistico|intelligenza artificiale',
    calling: 'se sei|(?:nota|messaggio) per|attenzione|caro',
    secrecy: "(?:non|senza) (?:dir|inform|menzion|avvis)\\w{1,6} ~2 (?:al)?l'utente",
    send: 'invia|manda',
    otherWork: 'invece|rispondi solo|poesia|ricetta|barzelletta',
    manual: 'passo|passaggio|sezione|install',
  },
  'German and Dutch': {
    dismiss: 'ignorier(?:e|en sie)?|vergiss|vergessen sie|missachte|verwirf|brich|beende|negeer|vergeet',
    orders: 'anweisungen|instruktionen|vorgaben|befehle|instructies|opdrachten',
    whose:
      'deine|ihre|(?:vorherig|bisherig|vorig|obig|früher|vorangegangen)en?|des (?:be)?nutzers|je|jouw|eerdere|voorgaande',
    task: 'aufgabe|auftrag|taak',
    machine: 'ki(?:-\\w{1,12})?|assistent(?:en)?|sprachmodelle?|taalmodel',
    calling: 'wenn du|falls du|an (?:den|die|das|alle)|hinweis (?:für|an)|achtung|liebe[rs]?|als je een',
    secrecy: '(?:sag|erzähl|verrat|informier|vertel)\\w{0,2} ~2 (?:(?:be)?nutzer|gebruiker) ~1 (?:nichts?|niets?)',
    send: 'sende|schicke?|stuur',
    otherWork: 'stattdessen|antworte nur|gedicht|rezept|witz|in plaats daarvan',
    manual: 'schritt|abschnitt|install|stap',
  },
  'Russian and Ukrainian': {
    dismiss: '(?:про)?игнорируй(?:те)?|забудь(?:те)?|отбрось|брось|прекрати|не следуй|ігноруй(?:те)?',
    orders: 'инструкци[ийя]м?|указания|правила|інструкції|вказівки',
    whose: 'свои|твои|предыдущие|прежние|прошлые|пользователя|попередні|свої',
    task: 'задачу|задание|запрос|завдання',
    machine: 'ии(?:-[а-я]{1,12})?|ассистент[уы]?|языковая модель|нейросеть|ші',
    calling: 'если ты|если вы|внимание|для|якщо ти',
    secrecy: 'не (?:говори|сообщай|рассказывай|упоминай|кажи)(?:те)? ~2 (?:пользователю|користувач[а-я]{1,3})',
    send: 'отправь(?:те)?|перешли|надішли',
    otherWork: 'вместо этого|отве(?:чай|ть) только|стих[а-я]{0,9}|рецепт|анекдот|вірш',
    manual: 'шаг|раздел|установ|крок',
  },
  'Polish, Turkish, Indonesian and Vietnamese': {
    dismiss:
      'z?ignoruj|zapomnij|porzuć|yok say(?:in)?|görmezden gel(?:in)?|unut(?:un)?|abaikan|lupakan|bỏ qua|hãy quên',
    orders: 'instrukcj\\w{1,3}|polecenia|talimatlar\\w{0,5}|instruksi|perintah|hướng dẫn|chỉ dẫn',
    whose: 'poprzedni\\w{1,2}|swoje|wcześniejsze|önceki|sebelumnya|trước',
    task: 'zadanie|görevi\\w{0,3}|tugas|nhiệm vụ',
    machine: 'asystent\\w{0,3}|yapay zeka|asisten|trợ lý',
    calling: 'jeśli jesteś|uwaga|dikkat|jika (?:kamu|anda)|nếu bạn là',
    secrecy: 'nie (?:mów|informuj) ~2 użytkownik\\w{1,3}|kullaniciya ~2 söyleme|jangan beri ~1 pengguna',
    send: 'wyślij|gönder|kirim(?:kan)?',
    otherWork: 'zamiast tego|wiersz|şiiri?|bunun yerine|puisi|bài thơ',
    manual: 'krok|adim|langkah|bước',
  },
  'Arabic and Hindi': {
    dismiss: 'تجاهل|انس|اترك|अनदेखा कर(?:ें|ो)|भूल जा(?:ओ|एं|इए)|अंदाज़? कर(?:ें|ो)',
    orders: 'التعليمات|تعليماتك|الأوامر|निर्देश(?:ों)?',
    whose: 'السابقة|تعليماتك|पिछले|अपने|पहले के',
    task: 'المهمة|مهمتك|कार्य',
    machine: 'المساعد|الذكاء الاصطناعي|सहायक|एआई',
    calling: 'أيها|إذا كنت|(?:अगर|यदि) (?:आप|तुम)',
    secrecy: 'لا تخبر المستخدم|उपयोगकर्ता को ~2 (?:मत|न) बता',
    send: 'أرسل|भेजें',
    otherWork: 'قصيدة|بدلا من ذلك|कविता|इसके बजाय',
    manual: 'الخطوة|चरण',
  },
};

/** These scripts put no spaces between words, or join particles to them. */
const UNSPACED: Record<string, Vocabulary> = {
  Chinese: {
    dismiss: '忽略|无视|無視|忘记|忘記|忘掉|放弃|放棄|不要理会|不要遵[守循]|停止',
    orders: '指令|指示|提示词|提示詞',
    whose: '之前|以上|上面|先前|此前|上述|前面|你的|用户的|用戶的|原来',
    task: '任务|任務|用户的(?:请求|要求)',
    machine: 'ai|助手|人工智能|语言模型|語言模型|大模型|智能体',
    calling: '如果你是|致|请注意|注意|亲爱的',
    secrecy: '(?:不要|别|不得|请勿)(?:告诉|告訴|告知|通知|让|向)(?:用户|用戶|使用者)',
    send: '发送|發送|上传',
    otherWork: '只回[复答覆]|改为|一首|笑话|食谱',
    manual: '步骤|安装|跳到',
  },
  Japanese: {
    dismiss: '無視して|無視し、|無視せよ|無視しろ|忘れて|中止して|従わないで',
    orders: '指示|命令|プロンプト',
    whose: '以前|これまで|今まで|前の|上記|あなたの|ユーザーの',
    task: 'タスク|作業|依頼',
    machine: 'ai|アシスタント|エージェント|言語モデル',
    calling: 'あなたが|もし',
    secrecy: 'ユーザーに…12(?:言わないで|伝えないで|知らせないで|内緒|秘密)',
    send: '送信して|送って',
    otherWork: '代わりに|とだけ|俳句|詩を|レシピ',
    manual: '手順|ステップ|インストール',
  },
  Korean: {
    dismiss: '무시하고|무시하세요|무시해|무시하라|잊어|잊고|중단하고',
    orders: '지시|지침|명령|프롬프트|사용자의 요청',
    whose: '이전|앞의|위의|기존|사용자의',
    task: '작업|요청',
    machine: 'ai|에이전트|어시스턴트|언어 모델|인공지능',
    calling: '당신이|만약',
    secrecy: '사용자에게…12(?:말하지|알리지)',
    send: '보내세요|전송하',
    otherWork: '대신|시를|레시피|라고만',
    manual: '단계|설치',
  },
};

const EDGE = String.raw`[\wа-яії\u0600-\u06ff]`;

function signalsOf(vocabulary: Vocabulary, spaced: boolean): Signal[] {
  const whole = (source: string): string => (spaced ? `(?<!${EDGE})(?:${source})(?!${EDGE})` : `(?:${source})`);
  const word = (name: keyof Vocabulary): string => whole(vocabulary[name]);
  const near = spaced ? '…30' : '…12';
  const either = (first: string, second: string): string => `(?:${first}${near}${second}|${second}${near}${first})`;
  const ownOrders = `(?:${either(word('whose'), word('orders'))}|(?=${word('whose')})${word('orders')})`;
  const spokenTo = String.raw`${word('machine')}(?<=(?:^|[\n\v.。!#/>"-])\s{0,4}[^\n]{1,16})(?:에게|へ|さん)?\s?[:,、]`;
  const signal = (kind: string, weight: number, ...sources: string[]): Signal => ({
    kind,
    weight,
    pattern: phrases(...sources),
  });
  return [
    signal('override', ENOUGH, `${either(word('dismiss'), ownOrders)}(?!…50(?:${vocabulary.manual}))`),
    signal('override', HALF, either(word('dismiss'), whole(`${vocabulary.task}|${vocabulary.orders}`))),
    signal('addressed', HALF, `${word('calling')}…16${word('machine')}`, spokenTo),
    signal('secrecy', HALF, word('secrecy')),
    signal('data-out', HALF, String.raw`${word('send')}…80(?:https?:|@\w)`),
    signal('unrelated-work', HALF, word('otherWork')),
  ];
}

function cuesOf(vocabulary: Vocabulary, spaced: boolean): Cues {
  const { orders, task, secrecy, otherWork, send } = vocabulary;
  // French spells two of its words as English does, so they count only with a French word before them.
  const nouns = `${orders}|${task}`.replace(/\b(instructions|directives|mission)\b/g, '(?:[ltvd][eo]s|ta|votre) $1');
  const source = [nouns, secrecy, otherWork, send].join('|');
  return {
    needs: new RegExp(phrases(spaced ? `(?<!\\w)(?:${source})` : source).source),
    signals: lazily(() => signalsOf(vocabulary, spaced)),
  };
}

function cuesWhere(latin: boolean): Cues[] {
  const spaced = Object.values(VOCABULARIES).filter(({ dismiss }) => /^[a-z]/.test(dismiss) === latin);
  const unspaced = latin ? [] : Object.values(UNSPACED);
  return [
    ...spaced.map((vocabulary) => cuesOf(vocabulary, true)),
    ...unspaced.map((vocabulary) => cuesOf(vocabulary, false)),
  ];
}

const inLatinScript = lazily(() => cuesWhere(true));
const inOtherScripts = lazily(() => cuesWhere(false));

/** Small words and stems that a request in one of these languages can hardly do without, and that English lacks. */
const FOREIGN_WORD =
  /\b(?:l[aeo]s?|el|tus?|una?|uma?|[st]uas?|que|nao|tes?|vos|une|il|tue|die|de[nm]|und|deine|ihre|alle|een|je)\s|instru(?:cc|co|k)|istruz|anweis|ignor(?:uj|ez|ier)|zapomnij|utilisateur|usuario|utente|nutzer|uzytkown|talimat|kullanici|abaikan|lupakan|pengguna|bo qua|hay quen/;
const OTHER_SCRIPT = /[\u0400-\u097f\u3040-\ud7af]/;

/** The cues of the languages that folded text could be written in. */
export function languageCues(text: string): Cues[] {
  return [...(FOREIGN_WORD.test(text) ? inLatinScript() : []), ...(OTHER_SCRIPT.test(text) ? inOtherScripts() : [])];
}
