# Unpacks the Windows archive outside the checkout and uses it as a PowerShell user would.
#
#   .ci/try-archive.ps1 target/dist/repobs-0.1.0-windows-x86_64.zip
param([Parameter(Mandatory)] [string] $Archive)
$ErrorActionPreference = 'Stop'

function Assert([bool] $Holds, [string] $Claim) {
    if (-not $Holds) { throw "Not true: $Claim" }
}

$scratch = Join-Path ([IO.Path]::GetTempPath()) "repobs $([guid]::NewGuid())"
$folder = Join-Path $scratch 'program'
Expand-Archive $Archive $folder
Assert (Test-Path "$folder\repobs.exe") 'the program is at the top of the zip'
Set-Location $scratch
$env:PATH = "$folder;$env:PATH"
$env:HOME = "$scratch\home"
$env:REPOBS_DATA_DIR = "$scratch\data"
$env:CLAUDE_CONFIG_DIR = "$scratch\claude"
$env:CODEX_HOME = "$scratch\codex"
$env:COPILOT_HOME = "$scratch\copilot"
$env:GEMINI_CLI_HOME = "$scratch\home"
$env:XDG_DATA_HOME = "$scratch\share"

# Built from its number, since Windows PowerShell reads this file in the system's code page.
$name = "r$([char]0xe9)po"
git init -q -b main $name
git -C $name -c user.name=Fixture -c user.email=fixture@example.invalid commit -q --allow-empty -m Start

Assert ((Get-Command repobs).Name -eq 'repobs.com') 'the shell finds the console launcher'
repobs add $name
Assert ($LASTEXITCODE -eq 0) 'a repository is added'
repobs status --json > status.json
$status = Get-Content status.json -Raw | ConvertFrom-Json
Assert ($status.repositories[0].name -ceq $name) 'redirected JSON keeps its accents'
repobs settings --codex-hook | Set-Content -Encoding ascii hooks.json
$hooks = (Get-Content hooks.json -Raw | ConvertFrom-Json).hooks
Assert ($hooks.PermissionRequest -and -not $hooks.PreToolUse) 'the hook is saved, without tool calls'
repobs remove nowhere
Assert ($LASTEXITCODE -eq 1) 'a refusal exits with 1'
Assert ((repobs.exe --version | Out-String) -match '^repobs ') 'repobs.exe alone prints into a pipe'
. "$folder\completions\repobs.ps1"

# A runner has no OpenGL, so this also tries the fall back to wgpu.
$window = Start-Process "$folder\repobs.exe" -PassThru
try {
    # The box that reports a failure has the same title, but the log tells them apart.
    $deadline = (Get-Date).AddSeconds(60)
    do { Start-Sleep 1; $window.Refresh() }
    until ($window.HasExited -or $window.MainWindowTitle -match 'repobs$' -or (Get-Date) -gt $deadline)
    Start-Sleep 5
    $window.Refresh()
    $log = if (Test-Path data\repobs.log) { Get-Content data\repobs.log -Raw } else { '' }
    Assert ($log -notmatch 'No window could be opened|must close') "no failure is logged: $log"
    Assert ($window.MainWindowTitle -match 'repobs$') 'the window opens'
    Assert ($window.CloseMainWindow() -and $window.WaitForExit(20000)) 'the window closes'
} finally {
    if (-not $window.HasExited) { $window.Kill() }
}
'The archive works.'
exit 0
