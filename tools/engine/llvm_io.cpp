#include "engine/llvm_io.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/AutoUpgrade.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/raw_ostream.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

using namespace llvm;

namespace {

// Of equal length, so that the text can be changed in place.
constexpr const char *annotations = "nvvm.annotations";
constexpr const char *hiddenAnnotations = "smem.annotations";

#if LLVM_VERSION_MAJOR >= 21

// The option is process-wide, but this LLVM is ours alone.
bool keepDebugInfo() {
    const char *arguments[] = {"smemfix", "-disable-auto-upgrade-debug-info"};
    return cl::ParseCommandLineOptions(2, arguments, "", &nulls());
}

std::unique_ptr<Module> parseText(MemoryBufferRef text, SMDiagnostic &error, LLVMContext &context) {
    return parseAssembly(text, error, context);
}

Error checkBeforeUpgrade(Module & /*module*/) {
    return Error::success();
}

void upgradeAnnotations(Module &module) {
    UpgradeNVVMAnnotations(module);
}

#else

void upgradeAnnotations(Module & /*module*/) {}

bool keepDebugInfo() {
    return true;
}

std::unique_ptr<Module> parseText(MemoryBufferRef text, SMDiagnostic &error, LLVMContext &context) {
    return parseAssembly(text, error, context, nullptr, /*UpgradeDebugInfo=*/false);
}

Error checkBeforeUpgrade(Module &module) {
    for (Function &function : module)
        if (Error error = function.materialize())
            return error;
    std::string faults;
    raw_string_ostream stream(faults);
    if (!verifyModule(module, &stream))
        return Error::success();
    return make_error<StringError>("the module fails LLVM's verifier: " + stream.str(),
                                   inconvertibleErrorCode());
}

#endif

void setMessage(smf_read_error &error, const std::string &message) {
    std::snprintf(error.message, sizeof error.message, "%s", message.c_str());
}

void renameMetadata(Module &module, const char *from, const char *to) {
    NamedMDNode *old = module.getNamedMetadata(from);
    if (!old)
        return;
    NamedMDNode *renamed = module.getOrInsertNamedMetadata(to);
    for (MDNode *operand : old->operands())
        renamed->addOperand(operand);
    module.eraseNamedMetadata(old);
}

std::unique_ptr<Module> readText(StringRef bytes, LLVMContext &context, smf_read_error &error) {
    std::string text = bytes.str();
    const size_t name = text.rfind(std::string("\n!") + annotations + " =");
    if (name != std::string::npos)
        text.replace(name + 2, std::strlen(annotations), hiddenAnnotations);
    SMDiagnostic diagnostic;
    std::unique_ptr<Module> module = parseText(MemoryBufferRef(text, ""), diagnostic, context);
    if (!module) {
        error.line = diagnostic.getLineNo() > 0 ? static_cast<unsigned>(diagnostic.getLineNo()) : 0;
        error.column = static_cast<unsigned>(diagnostic.getColumnNo() + 1);
        setMessage(error, diagnostic.getMessage().str());
    }
    return module;
}

Error materialize(Module &module) {
    if (Error error = module.materializeMetadata())
        return error;
    renameMetadata(module, annotations, hiddenAnnotations);
    if (Error error = checkBeforeUpgrade(module))
        return error;
    return module.materializeAll();
}

std::unique_ptr<Module> readBitcode(StringRef bytes, LLVMContext &context, smf_read_error &error) {
    auto module = getLazyBitcodeModule(MemoryBufferRef(bytes, ""), context);
    if (Error failure = module ? materialize(**module) : module.takeError()) {
        setMessage(error, toString(std::move(failure)));
        return nullptr;
    }
    return std::move(*module);
}

void ignoreDiagnostic(LLVMDiagnosticInfoRef /*diagnostic*/, void * /*context*/) {}

} // namespace

LLVMModuleRef smf_llvm_read(const char *bytes, size_t size, bool is_bitcode,
                            smf_read_error *error) {
    static const bool isConfigured = keepDebugInfo();
    (void)isConfigured;
    *error = {};
    std::unique_ptr<LLVMContext> context(new LLVMContext);
    LLVMContextSetDiagnosticHandler(wrap(context.get()), ignoreDiagnostic, nullptr);
    std::unique_ptr<Module> module =
        (is_bitcode ? readBitcode : readText)({bytes, size}, *context, *error);
    if (!module)
        return nullptr;
    renameMetadata(*module, hiddenAnnotations, annotations);

    std::string faults;
    raw_string_ostream stream(faults);
    if (verifyModule(*module, &stream)) {
        error->was_parsed = true;
        setMessage(*error, "the module fails LLVM's verifier: " + stream.str());
        return nullptr;
    }
    static_cast<void>(context.release()); // NOLINT(bugprone-unused-return-value): see dispose
    return wrap(module.release());
}

void smf_llvm_upgrade_annotations(LLVMModuleRef module) {
    upgradeAnnotations(*unwrap(module));
}

void smf_llvm_dispose(LLVMModuleRef module) {
    LLVMContextDispose(LLVMGetModuleContext(module));
}

char *smf_llvm_write(LLVMModuleRef module, bool as_bitcode, size_t *size) {
    SmallVector<char, 0> bytes;
    raw_svector_ostream stream(bytes);
    if (as_bitcode)
        WriteBitcodeToFile(*unwrap(module), stream);
    else
        unwrap(module)->print(stream, nullptr);
    *size = bytes.size();
    void *copy = std::malloc(bytes.size() + 1);
    bytes.push_back('\0');
    return static_cast<char *>(copy ? std::memcpy(copy, bytes.data(), bytes.size()) : nullptr);
}
