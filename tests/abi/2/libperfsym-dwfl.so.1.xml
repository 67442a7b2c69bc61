<abi-corpus version='2.1' soname='libperfsym-dwfl.so.1'>
  <elf-function-symbols>
    <elf-symbol name='perfsym_dwfl_conflict' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_dwfl_free' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_dwfl_module' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_dwfl_new' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_dwfl_session' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_dwfl_update' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-function-symbols>
  <abi-instr address-size='64' path='build/src/CMakeFiles/perfsym-dwfl.dir/Unity/unity_api_dwfl_cxx.cxx' language='LANG_C_plus_plus_14'>
    <type-decl name='bool' size-in-bits='8' id='type-id-1'/>
    <type-decl name='char' size-in-bits='8' id='type-id-2'/>
    <enum-decl name='perfsym_status' id='type-id-3'>
      <underlying-type type-id='type-id-4'/>
      <enumerator name='PERFSYM_OK' value='0'/>
      <enumerator name='PERFSYM_ERROR_ARGUMENT' value='1'/>
      <enumerator name='PERFSYM_ERROR_SYSTEM' value='2'/>
      <enumerator name='PERFSYM_ERROR_FORMAT' value='3'/>
      <enumerator name='PERFSYM_ERROR_MEMORY' value='4'/>
      <enumerator name='PERFSYM_ERROR_INTERRUPTED' value='5'/>
    </enum-decl>
    <type-decl name='int' size-in-bits='32' id='type-id-5'/>
    <type-decl name='long int' size-in-bits='64' id='type-id-6'/>
    <type-decl name='long long int' size-in-bits='64' id='type-id-7'/>
    <class-decl name='perfsym_mapping' size-in-bits='448' is-struct='yes' visibility='default' id='type-id-8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='start' type-id='type-id-9' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='length' type-id='type-id-9' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='offset' type-id='type-id-9' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='path' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='file' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='bias' type-id='type-id-9' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='has_bias' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='392'>
        <var-decl name='has_code' type-id='type-id-11' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='Dwfl' type-id='type-id-12' id='type-id-13'/>
    <typedef-decl name='Dwfl_Module' type-id='type-id-14' id='type-id-15'/>
    <typedef-decl name='_Atomic_word' type-id='type-id-5' id='type-id-16'/>
    <typedef-decl name='__uint64_t' type-id='type-id-17' id='type-id-18'/>
    <typedef-decl name='__uint8_t' type-id='type-id-19' id='type-id-20'/>
    <typedef-decl name='perfsym_space' type-id='type-id-21' id='type-id-22'/>
    <typedef-decl name='perfsym_status' type-id='type-id-3' id='type-id-23'/>
    <typedef-decl name='uint64_t' type-id='type-id-18' id='type-id-9'/>
    <typedef-decl name='uint8_t' type-id='type-id-20' id='type-id-11'/>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='type-id-4'/>
    <type-decl name='unsigned char' size-in-bits='8' id='type-id-19'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='type-id-17'/>
    <pointer-type-def type-id='type-id-12' size-in-bits='64' id='type-id-24'/>
    <pointer-type-def type-id='type-id-13' size-in-bits='64' id='type-id-25'/>
    <qualified-type-def type-id='type-id-24' const='yes' id='type-id-26'/>
    <reference-type-def kind='lvalue' type-id='type-id-26' size-in-bits='64' id='type-id-27'/>
    <reference-type-def kind='lvalue' type-id='type-id-24' size-in-bits='64' id='type-id-28'/>
    <pointer-type-def type-id='type-id-15' size-in-bits='64' id='type-id-29'/>
    <pointer-type-def type-id='type-id-30' size-in-bits='64' id='type-id-31'/>
    <qualified-type-def type-id='type-id-31' const='yes' id='type-id-32'/>
    <reference-type-def kind='lvalue' type-id='type-id-32' size-in-bits='64' id='type-id-33'/>
    <reference-type-def kind='lvalue' type-id='type-id-31' size-in-bits='64' id='type-id-34'/>
    <pointer-type-def type-id='type-id-16' size-in-bits='64' id='type-id-35'/>
    <pointer-type-def type-id='type-id-2' size-in-bits='64' id='type-id-36'/>
    <qualified-type-def type-id='type-id-2' const='yes' id='type-id-37'/>
    <reference-type-def kind='lvalue' type-id='type-id-37' size-in-bits='64' id='type-id-38'/>
    <pointer-type-def type-id='type-id-37' size-in-bits='64' id='type-id-10'/>
    <qualified-type-def type-id='type-id-8' const='yes' id='type-id-39'/>
    <pointer-type-def type-id='type-id-39' size-in-bits='64' id='type-id-40'/>
    <qualified-type-def type-id='type-id-40' const='yes' id='type-id-41'/>
    <reference-type-def kind='lvalue' type-id='type-id-41' size-in-bits='64' id='type-id-42'/>
    <reference-type-def kind='rvalue' type-id='type-id-40' size-in-bits='64' id='type-id-43'/>
    <pointer-type-def type-id='type-id-40' size-in-bits='64' id='type-id-44'/>
    <qualified-type-def type-id='type-id-22' const='yes' id='type-id-45'/>
    <pointer-type-def type-id='type-id-45' size-in-bits='64' id='type-id-46'/>
    <qualified-type-def type-id='type-id-19' const='yes' id='type-id-47'/>
    <reference-type-def kind='lvalue' type-id='type-id-47' size-in-bits='64' id='type-id-48'/>
    <qualified-type-def type-id='type-id-17' const='yes' id='type-id-49'/>
    <reference-type-def kind='lvalue' type-id='type-id-49' size-in-bits='64' id='type-id-50'/>
    <pointer-type-def type-id='type-id-49' size-in-bits='64' id='type-id-51'/>
    <qualified-type-def type-id='type-id-51' const='yes' id='type-id-52'/>
    <reference-type-def kind='lvalue' type-id='type-id-52' size-in-bits='64' id='type-id-53'/>
    <reference-type-def kind='lvalue' type-id='type-id-51' size-in-bits='64' id='type-id-54'/>
    <pointer-type-def type-id='type-id-55' size-in-bits='64' id='type-id-56'/>
    <reference-type-def kind='lvalue' type-id='type-id-56' size-in-bits='64' id='type-id-57'/>
    <pointer-type-def type-id='type-id-21' size-in-bits='64' id='type-id-58'/>
    <reference-type-def kind='lvalue' type-id='type-id-58' size-in-bits='64' id='type-id-59'/>
    <pointer-type-def type-id='type-id-9' size-in-bits='64' id='type-id-60'/>
    <reference-type-def kind='lvalue' type-id='type-id-17' size-in-bits='64' id='type-id-61'/>
    <reference-type-def kind='rvalue' type-id='type-id-17' size-in-bits='64' id='type-id-62'/>
    <pointer-type-def type-id='type-id-17' size-in-bits='64' id='type-id-63'/>
    <qualified-type-def type-id='type-id-63' const='yes' id='type-id-64'/>
    <reference-type-def kind='lvalue' type-id='type-id-64' size-in-bits='64' id='type-id-65'/>
    <pointer-type-def type-id='type-id-66' size-in-bits='64' id='type-id-67'/>
    <reference-type-def kind='lvalue' type-id='type-id-67' size-in-bits='64' id='type-id-68'/>
    <pointer-type-def type-id='type-id-69' size-in-bits='64' id='type-id-70'/>
    <qualified-type-def type-id='type-id-70' const='yes' id='type-id-71'/>
    <reference-type-def kind='lvalue' type-id='type-id-71' size-in-bits='64' id='type-id-72'/>
    <qualified-type-def type-id='type-id-16' volatile='yes' id='type-id-73'/>
    <pointer-type-def type-id='type-id-73' size-in-bits='64' id='type-id-74'/>
    <class-decl name='Dwfl' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-12'/>
    <class-decl name='Dwfl_Module' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-14'/>
    <class-decl name='Elf' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-30'/>
    <class-decl name='perfsym_space' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-21'/>
    <type-decl name='void' id='type-id-69'/>
    <namespace-decl name='std'>
      <typedef-decl name='size_t' type-id='type-id-17' id='type-id-75'/>
    </namespace-decl>
    <function-decl name='perfsym_dwfl_new' mangled-name='perfsym_dwfl_new' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_dwfl_new@@PERFSYM_1'>
      <return type-id='type-id-23'/>
    </function-decl>
    <function-decl name='perfsym_dwfl_update' mangled-name='perfsym_dwfl_update' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_dwfl_update@@PERFSYM_1'>
      <parameter type-id='type-id-46' name='space'/>
      <return type-id='type-id-23'/>
    </function-decl>
    <function-decl name='perfsym_dwfl_session' mangled-name='perfsym_dwfl_session' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_dwfl_session@@PERFSYM_1'>
      <return type-id='type-id-25'/>
    </function-decl>
    <function-decl name='perfsym_dwfl_module' mangled-name='perfsym_dwfl_module' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_dwfl_module@@PERFSYM_1'>
      <parameter type-id='type-id-9' name='address'/>
      <return type-id='type-id-29'/>
    </function-decl>
    <function-decl name='perfsym_dwfl_conflict' mangled-name='perfsym_dwfl_conflict' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_dwfl_conflict@@PERFSYM_1'>
      <parameter type-id='type-id-75' name='index'/>
      <parameter type-id='type-id-60' name='start'/>
      <parameter type-id='type-id-60' name='end'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='perfsym_dwfl_free' mangled-name='perfsym_dwfl_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_dwfl_free@@PERFSYM_1'>
      <return type-id='type-id-69'/>
    </function-decl>
    <function-type size-in-bits='64' id='type-id-55'>
      <parameter type-id='type-id-31'/>
      <return type-id='type-id-5'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-66'>
      <parameter type-id='type-id-24'/>
      <return type-id='type-id-69'/>
    </function-type>
  </abi-instr>
</abi-corpus>
