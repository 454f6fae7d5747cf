import { mkdirSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { delimiter, join } from 'node:path'
import type { Program } from '../../../framework/brain/index.ts'

/** Where .ci/setup/coding-agents.sh installs the programs. */
const INSTALLED = join(homedir(), '.cache/switch-agents/coding-agents/node_modules/.bin')
/** Make temporary homes here: Codex has no working sandbox when its home is under the system's temporary folder. */
export const HOMES = join(homedir(), '.cache/switch-agents/homes')
const KEY = 'not-a-real-key'

const SETTINGS: Record<Program, (url: string, home: string) => Record<string, string>> = {
  claude: (url, home) => ({
    CLAUDE_CONFIG_DIR: join(home, '.claude'),
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: KEY,
    ANTHROPIC_AUTH_TOKEN: '',
    CLAUDE_CODE_OAUTH_TOKEN: '',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_TELEMETRY: '1',
    DISABLE_AUTOUPDATER: '1',
  }),
  codex: (url, home) => ({ CODEX_HOME: home, OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: KEY, CODEX_API_KEY: KEY }),
  opencode: (url, home) => {
    const file = join(home, 'opencode-scripted.json')
    const model = {
      attachment: true,
      modalities: { input: ['text', 'image'], output: ['text'] },
      cost: { input: 4, output: 20 },
    }
    const scripted = {
      npm: '@ai-sdk/openai-compatible',
      options: { baseURL: `${url}/v1`, apiKey: KEY },
      models: { one: model, two: model },
    }
    writeFileSync(
      file,
      JSON.stringify({ model: 'scripted/one', enabled_providers: ['scripted'], provider: { scripted } }),
    )
    return {
      OPENCODE_CONFIG: file,
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      npm_config_offline: 'true',
    }
  },
}

/** The `env` of a turn that talks only to the scripted model, and keeps its conversations in `home`, a temporary folder. */
export function environmentFor(program: Program, { url }: { url: string }, home: string): Record<string, string> {
  mkdirSync(home, { recursive: true })
  return {
    PATH: [INSTALLED, process.env.PATH].join(delimiter),
    HOME: home,
    XDG_CONFIG_HOME: join(home, '.config'),
    XDG_CACHE_HOME: join(home, '.cache'),
    XDG_DATA_HOME: join(home, '.local/share'),
    XDG_STATE_HOME: join(home, '.local/state'),
    // Whatever else a program asks for goes to the scripted model too, which refuses it.
    ...Object.fromEntries(['HTTP_PROXY', 'HTTPS_PROXY', 'http_proxy', 'https_proxy'].map((name) => [name, url])),
    NO_PROXY: '127.0.0.1,localhost',
    no_proxy: '127.0.0.1,localhost',
    ...SETTINGS[program](url, home),
  }
}
