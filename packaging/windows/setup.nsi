; Installs for the current user alone. windows_setup.py supplies the definitions.
Target amd64-unicode
SetCompressor /SOLID ${COMPRESSOR}
!if ${COMPRESSOR} == lzma
    SetCompressorDictSize 64
!endif
RequestExecutionLevel user
ManifestDPIAware true

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh

!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\dpmed"
!define CLASSES "Software\Classes"
!define WINDOW "$INSTDIR\bin\dpmed-gui.exe"
; Exit codes, for silent use. NSIS keeps 1 for a cancelled run and 2 for a failed one.
!define IN_USE 3
!define UNSUITABLE 4

Name "dpmed"
OutFile "${SETUP}"
BrandingText "dpmed ${VERSION}"
InstallDir "$LOCALAPPDATA\Programs\dpmed"
InstallDirRegKey HKCU "${LISTING}" "InstallLocation"
AllowSkipFiles off

VIProductVersion "${NUMBERS}"
VIAddVersionKey "ProductName" "dpmed"
VIAddVersionKey "ProductVersion" "${VERSION}"
VIAddVersionKey "FileVersion" "${VERSION}"
VIAddVersionKey "FileDescription" "dpmed Setup"
VIAddVersionKey "LegalCopyright" "MIT licence"

!define MUI_ICON "${SCRATCH}/dpmed.ico"
!define MUI_UNICON "${SCRATCH}/dpmed.ico"
!define MUI_DIRECTORYPAGE_TEXT_TOP "dpmed will be installed for you alone. It needs no administrator and no network.\
    $\r$\n$\r$\nAn earlier copy is replaced. Your projects are left as they are."
!define MUI_FINISHPAGE_RUN "${WINDOW}"
!define MUI_FINISHPAGE_RUN_TEXT "Open dpmed"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "dpmed will be removed. Your projects, reports and preferences are kept."
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro Refuse CODE TEXT
    MessageBox MB_ICONEXCLAMATION "${TEXT}" /SD IDOK
    SetErrorLevel ${CODE}
    Quit
!macroend

; A library that is loaded cannot be opened for writing.
!macro WaitUntilClosed FOLDER
    ${DoWhile} ${FileExists} "${FOLDER}\runtime\${PYTHON_DLL}"
        ClearErrors
        FileOpen $0 "${FOLDER}\runtime\${PYTHON_DLL}" a
        ${IfNot} ${Errors}
            FileClose $0
            ${Break}
        ${EndIf}
        ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION \
            "The copy of dpmed in ${FOLDER} is open, or you may not change it. Close it, then choose Retry." \
            /SD IDCANCEL IDRETRY`
            SetErrorLevel ${IN_USE}
            Quit
        ${EndIf}
    ${Loop}
!macroend

!macro EditPath ACTION
    nsExec::ExecToLog '"$INSTDIR\runtime\python.exe" -I "$INSTDIR\runtime\user_path.py" ${ACTION} "$INSTDIR\bin"'
    Pop $0
    SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=1000
!macroend

!macro RemoveCopy FOLDER
    ${If} ${FileExists} "${FOLDER}\Uninstall dpmed.exe"
        !insertmacro WaitUntilClosed "${FOLDER}"
        DetailPrint "Removing the earlier copy"
        ExecWait '"${FOLDER}\Uninstall dpmed.exe" /S _?=${FOLDER}'
        Delete "${FOLDER}\Uninstall dpmed.exe"
        ${If} "${FOLDER}" != $INSTDIR
            RMDir "${FOLDER}"
        ${EndIf}
    ${EndIf}
!macroend

Function .onInit
    ${IfNot} ${AtLeastWin10}
        !insertmacro Refuse ${UNSUITABLE} "dpmed needs Windows 10 or later."
    ${EndIf}
FunctionEnd

; Settled before an earlier copy is removed.
Function CheckFolder
    StrLen $0 $INSTDIR
    ${If} $0 > ${LONGEST_FOLDER}
        !insertmacro Refuse ${UNSUITABLE} "The folder's path is too long. Choose one of at most ${LONGEST_FOLDER} characters."
    ${EndIf}
    CreateDirectory $INSTDIR
    ClearErrors
    GetTempFileName $0 $INSTDIR
    ${If} ${Errors}
        !insertmacro Refuse ${UNSUITABLE} "You may not write in $INSTDIR. Choose another folder."
    ${EndIf}
    Delete $0
FunctionEnd

Section
    Call CheckFolder
    ReadRegStr $1 HKCU "${LISTING}" "InstallLocation"
    !insertmacro RemoveCopy $1
    !insertmacro RemoveCopy $INSTDIR

    SetOutPath $INSTDIR
    ; First, so that an interrupted installation can be removed too.
    WriteUninstaller "$INSTDIR\Uninstall dpmed.exe"
    File /r "${FILES}/*"

    ; The shortcut starts in this folder, and so do the file choosers.
    SetOutPath $DOCUMENTS
    CreateShortcut "$SMPROGRAMS\dpmed.lnk" "${WINDOW}" "" "" "" "" "" "Mediation analysis of randomised trials"
    !insertmacro EditPath add

    WriteRegStr HKCU "${CLASSES}\.dpmed" "" "dpmed.project"
    WriteRegStr HKCU "${CLASSES}\dpmed.project" "" "dpmed project"
    WriteRegStr HKCU "${CLASSES}\dpmed.project\DefaultIcon" "" "${WINDOW},0"
    WriteRegStr HKCU "${CLASSES}\dpmed.project\shell\open\command" "" '"${WINDOW}" "%1"'
    ${RefreshShellIcons}

    WriteRegStr HKCU "${LISTING}" "DisplayName" "dpmed"
    WriteRegStr HKCU "${LISTING}" "DisplayVersion" "${VERSION}"
    WriteRegStr HKCU "${LISTING}" "DisplayIcon" "${WINDOW},0"
    WriteRegStr HKCU "${LISTING}" "InstallLocation" $INSTDIR
    WriteRegStr HKCU "${LISTING}" "UninstallString" '"$INSTDIR\Uninstall dpmed.exe"'
    WriteRegStr HKCU "${LISTING}" "QuietUninstallString" '"$INSTDIR\Uninstall dpmed.exe" /S'
    WriteRegDWORD HKCU "${LISTING}" "EstimatedSize" ${KILOBYTES}
    WriteRegDWORD HKCU "${LISTING}" "NoModify" 1
    WriteRegDWORD HKCU "${LISTING}" "NoRepair" 1
SectionEnd

Section Uninstall
    !insertmacro WaitUntilClosed $INSTDIR
    !insertmacro EditPath remove
    Delete "$SMPROGRAMS\dpmed.lnk"
    DeleteRegKey HKCU "${CLASSES}\.dpmed"
    DeleteRegKey HKCU "${CLASSES}\dpmed.project"
    DeleteRegKey HKCU "${LISTING}"
    ${RefreshShellIcons}

    !include "${SCRATCH}/removal.nsh"
    Delete "$INSTDIR\Uninstall dpmed.exe"
    RMDir $INSTDIR

    ; Compiled kernels. Preferences, autosaves and self-test records lie beside Cache, and stay.
    RMDir /r "$LOCALAPPDATA\dpmed\Cache\kernels"
    RMDir "$LOCALAPPDATA\dpmed\Cache"
    RMDir "$LOCALAPPDATA\dpmed"
SectionEnd
